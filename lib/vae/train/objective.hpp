#pragma once

#include "table/row_source.hpp"
#include "vae/loss/term.hpp"

namespace latent::vae {

/// The rows of one batch, before they are read.
struct Request {
    const RowSource* source;
    std::span<const Index> rows;
};

/// The loss of one step and its gradient. All batches go through the encoder together. Ranks share
/// the rows, and each gets the whole result. On one rank, nothing is allocated after the first step
/// of a given size.
class Objective {
public:
    Objective(const Model& model, Index seed) : model_(model), seed_(seed) {}

    /// Each term's loss for each row of the first batch [terms × rows]. With `gradient`, also the
    /// gradient of Σ weights[t] · losses(t, row). The noise in z depends on `step` and the row.
    /// `dropout` is the rate for the encoder's hidden layers.
    const Matrix<float>& evaluate(std::span<const Request> requests,
                                  std::span<const WeightedTerm> terms,
                                  std::span<const float> weights, Index step,
                                  nn::Gradient* gradient, float dropout = 0);

private:
    void read(std::span<const Request> requests);
    MatrixView<const float> with_other_ranks(MatrixView<const float> heads);

    const Model& model_;
    Index seed_;
    std::vector<Array> raw_;
    nn::AlignedMatrix input_;
    nn::AlignedMatrix target_;
    std::vector<Batch> batches_;
    std::vector<Index> own_;  // as in Step
    std::vector<Index> own_rows_;
    Matrix<float> heads_;
    nn::Activations activations_;
    Codes codes_;
    Codes code_gradients_;
    nn::AlignedMatrix head_gradient_;
    Matrix<float> losses_;
};

}  // namespace latent::vae
