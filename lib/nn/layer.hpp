#pragma once

#include <cmath>

#include "math/random.hpp"
#include "nn/gradient.hpp"

namespace latent::nn {

/// One layer of a network, with its activation function. It holds no numbers: its weights are slots
/// of a Parameters, and the caller owns the buffers. A new type of layer is named in make_layer(),
/// in sequential.cpp.
class Layer {
public:
    virtual ~Layer() = default;

    /// As files list it: type, sizes and activation, such as "dense:512:relu".
    virtual std::string description() const = 0;
    /// The number of its units, or the height, width and channels of an image.
    const Shape& output_shape() const { return output_shape_; }
    Index outputs() const { return element_count(output_shape_); }
    bool has_relu() const { return relu_; }

    /// Both are views, which are const if the Parameters are. Without a ReLU, there is a bias for
    /// each output.
    auto weights(auto& parameters) const { return parameters[weights_]; }
    auto bias(auto& parameters) const { return parameters[bias_].row(0); }

    /// Adds its parameters under `path`, for rows of that many `inputs`.
    virtual void declare(Parameters& parameters, const std::string& path, Index inputs) = 0;
    virtual void initialise(Parameters& parameters, Random& random) const = 0;

    virtual void forward(const Parameters& parameters, MatrixView<const float> input,
                         MatrixView<float> output, Precision precision) const = 0;

    /// Gradients pass between layers as those of the pre-activations, so that the derivative of a
    /// ReLU is fused into the product that computes them.
    struct Backward {
        /// For the gradient of a `part` of the input.
        Epilogue through_relu(MatrixView<const float> part) const {
            return {.relu_mask = input_is_relu ? part : MatrixView<const float>()};
        }

        MatrixView<const float> input;
        bool input_is_relu;
        MatrixView<const float> output_gradient;
        MatrixView<float> input_gradient;  ///< empty if it is not wanted
        Precision precision;
    };
    /// Sets the input's gradient, and adds that of the parameters unless `gradient` is null.
    virtual void backward(const Parameters& parameters, const Backward& pass,
                          Gradient* gradient) const = 0;

protected:
    Layer(Shape shape, bool relu) : output_shape_(std::move(shape)), relu_(relu) {}

    void add_parameters(Parameters& parameters, const std::string& path, const Shape& of_weights,
                        Index biases) {
        weights_ = parameters.add(path + "/weights", of_weights);
        bias_ = parameters.add(path + "/bias", {biases});
    }

    Slot weights_;
    Slot bias_;

private:
    Shape output_shape_;
    bool relu_;
};

/// Initial weights, with a mean of zero.
inline void fill_uniform(MatrixView<float> weights, double variance, Random& random) {
    const double limit = std::sqrt(3 * variance);
    for (Index row = 0; row < weights.rows; ++row) {
        for (float& weight : weights.row(row))
            weight = static_cast<float>(limit * (2 * random.uniform() - 1));
    }
}

}  // namespace latent::nn
