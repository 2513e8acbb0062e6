#pragma once

#include "math/random.hpp"
#include "nn/gradient.hpp"

namespace latent::nn {

/// A matrix whose rows start on cache lines, so that threads which share its columns share no line.
class AlignedMatrix {
public:
    /// Allocates only in order to grow.
    MatrixView<float> reshape(Index rows, Index columns) {
        padded_.reshape(std::max<Index>(rows, 1), round_up(columns, 16));  // never null
        rows_ = rows;
        columns_ = columns;
        return view();
    }

    MatrixView<float> view() {
        return padded_.view().row_range(0, rows_).column_range(0, columns_);
    }

private:
    Matrix<float> padded_;
    Index rows_ = 0;
    Index columns_ = 0;
};

/// Silences each hidden unit with probability `rate`, and makes the others louder to match.
struct Dropout {
    float rate = 0;
    Index seed = 0;
    Index step = 0;
    std::span<const Index> places{};  ///< of the rows in their step, if they are only some of it
};

/// What a forward pass leaves for the backward pass. Using it again allocates nothing.
struct Activations {
    MatrixView<const float> input;
    float gain = 1;  ///< of the units that dropout spared
    std::vector<AlignedMatrix> outputs;
    std::vector<AlignedMatrix> gradients;
};

/// Fully connected layers, with a rectifier after each but the last.
class Network {
public:
    struct Layer {
        Slot weights;  ///< [inputs × outputs]
        Slot bias;
    };

    /// Adds NAME/0/weights, NAME/0/bias, ... to `parameters`. `widths` starts with that of the
    /// input.
    Network(Parameters& parameters, const std::string& name, const std::vector<Index>& widths);

    /// Weights start well below He's scale. A network then learns a smooth map first, and a VAE
    /// gives up the latent units that it does not need.
    void initialise(Parameters& parameters, Random random) const;

    MatrixView<float> forward(const Parameters& parameters, MatrixView<const float> input,
                              Activations& activations, Precision precision,
                              const Dropout& dropout = {}) const;

    /// Adds to `gradient`, if there is one, which goes on referring to `activations` and
    /// `output_gradient`.
    void backward(const Parameters& parameters, Activations& activations,
                  MatrixView<const float> output_gradient, Gradient* gradient,
                  MatrixView<float> input_gradient = {}) const;

    const Layer& last() const { return layers_.back(); }

private:
    std::vector<Layer> layers_;
};

}  // namespace latent::nn
