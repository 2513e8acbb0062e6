#pragma once

#include <memory>

#include "nn/dense.hpp"
#include "nn/patches.hpp"

namespace latent::nn {

/// Inverted dropout (Srivastava and others, 2014): a unit is zeroed with probability `rate`, and
/// the others are scaled by 1 / (1 − rate).
struct Dropout {
    static constexpr Index input_layer = -1;

    float scale() const { return 1 / (1 - rate); }
    void apply(MatrixView<float> units, Index layer) const;

    float rate = 0;
    Index seed = 0;
    Index step = 0;
    std::span<const Index> positions{};  ///< of the rows in their step, if they are only some of it
};

/// What a forward pass leaves for the backward pass. Using it again allocates nothing.
struct Activations {
    struct OfLayer {
        MatrixView<const float> input;
        AlignedMatrix output;
        AlignedMatrix input_gradient;
    };
    std::vector<OfLayer> layers;
    float dropout_scale = 1;
};

/// The layers of a multilayer perceptron: one with ReLU for each `hidden` width, and a linear head.
Strings mlp_layers(std::span<const Index> hidden, Index outputs);

/// A convolution for each number of `channels`, and then mlp_layers().
Strings conv_encoder_layers(ImageShape image, std::span<const Index> channels,
                            std::span<const Index> hidden, Index outputs);
/// The mirror image of that encoder, with an output for each value of the image.
Strings conv_decoder_layers(ImageShape image, std::span<const Index> channels,
                            std::span<const Index> hidden);

/// A list of layers, of which the last has no activation.
class Sequential {
public:
    /// Builds the `layers` from their descriptions, and adds their parameters as NAME/0/..., and
    /// so on. A list that makes no network is an Error.
    Sequential(Parameters& parameters, const std::string& name, Index inputs,
               const Strings& layers);

    Strings descriptions() const;
    /// The shapes of the outputs of all layers but the last.
    std::vector<Shape> hidden_shapes() const;
    /// The widths of the dense ones among them.
    std::vector<Index> hidden_widths() const;
    bool has_convolutions() const { return hidden_widths().size() + 1 < layers_.size(); }
    Index outputs() const { return layers_.back()->outputs(); }
    std::span<float> output_bias(Parameters& parameters) const {
        return layers_.back()->bias(parameters);
    }
    /// The last layer; an Error unless it is dense.
    const Dense& head() const;

    void initialise(Parameters& parameters, Random random) const {
        for (const auto& layer : layers_) layer->initialise(parameters, random);
    }

    /// The `dropout` follows each hidden layer.
    MatrixView<float> forward(const Parameters& parameters, MatrixView<const float> input,
                              Activations& activations, Precision precision,
                              const Dropout& dropout = {}) const;

    /// Adds to `gradient` unless that is null. It keeps views of `activations` and
    /// `output_gradient`, which must last until the optimiser's step.
    void backward(const Parameters& parameters, Activations& activations,
                  MatrixView<const float> output_gradient, Gradient* gradient,
                  MatrixView<float> input_gradient = {}) const;

private:
    std::vector<std::shared_ptr<const Layer>> layers_;
};

}  // namespace latent::nn
