#pragma once

#include "nn/layer.hpp"

namespace latent::nn {

/// A fully connected layer: input · weights + bias, and perhaps a ReLU, in one fused product.
/// The weights are [inputs × outputs].
class Dense final : public Layer {
public:
    Dense(Index units, bool relu) : Layer({units}, relu) {}

    std::string description() const override {
        return fmt::format("dense:{}{}", outputs(), has_relu() ? ":relu" : "");
    }
    void declare(Parameters& parameters, const std::string& path, Index inputs) override;
    void initialise(Parameters& parameters, Random& random) const override;
    void forward(const Parameters& parameters, MatrixView<const float> input,
                 MatrixView<float> output, Precision precision) const override;
    void backward(const Parameters& parameters, const Backward& pass,
                  Gradient* gradient) const override;

    /// Makes some outputs `value`, whatever the input.
    void set_constant(Parameters& parameters, IndexRange units, float value) const;
};

}  // namespace latent::nn
