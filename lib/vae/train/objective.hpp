#pragma once

#include "table/row_source.hpp"
#include "vae/loss/term.hpp"

namespace latent::vae {

/// The rows of one batch, before they are read.
struct BatchIndices {
    const RowSource* source;
    std::span<const Index> rows;
};

/// In the encoder.
struct DropoutRates {
    float input = 0;
    float hidden = 0;
};

/// The forward and backward pass of one step. All batches go through the encoder together. Ranks
/// share the rows, and each gets the whole result. An encoder that flags missing values is trained
/// with further values hidden from it, which the decoder must still reconstruct. If the
/// model binarizes, the pixels are drawn afresh in each step.
class Objective {
public:
    Objective(const Model& model, Index seed) : model_(model), seed_(seed) {}

    /// Each term's loss for each row of the first batch [terms × rows]. With `gradient`, also the
    /// gradient of Σ weights[t] · losses(t, row). The noise in z depends on `step` and the row.
    const Matrix<float>& evaluate(std::span<const BatchIndices> indices,
                                  std::span<const WeightedTerm> terms,
                                  std::span<const float> weights, Index step,
                                  nn::Gradient* gradient, DropoutRates dropout = {});

private:
    void read(std::span<const BatchIndices> indices, Index step, bool masking);
    MatrixView<const float> gather_from_ranks(MatrixView<const float> encoded);

    const Model& model_;
    Index seed_;
    std::vector<Batch> batches_;
    std::vector<Index> local_rows_;   // as in Step
    std::vector<Index> source_rows_;  // their numbers in their sources
    std::vector<Array> raw_;          // for each batch
    Minibatch minibatch_;
    nn::Activations activations_;
    Matrix<float> gathered_;
    Codes codes_;
    Codes code_gradients_;
    nn::AlignedMatrix by_encoded_;
    Matrix<float> losses_;
};

}  // namespace latent::vae
