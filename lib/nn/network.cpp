#include "nn/network.hpp"

#include <cmath>

namespace latent::nn {
namespace {

void drop_units(MatrixView<float> units, const Dropout& dropout, Index layer, float gain) {
    const auto threshold = static_cast<std::uint64_t>(dropout.rate * 65536);
    for (Index i = 0; i < units.rows; ++i) {
        const Index place = dropout.places.empty() ? i : dropout.places[i];
        Random random(dropout.seed, "dropout", dropout.step, (layer << 32) + place);
        std::uint64_t bits = 0;
        for (Index j = 0; j < units.columns; ++j) {
            bits = j % 4 == 0 ? random() : bits >> 16;
            units(i, j) *= (bits & 0xffff) < threshold ? 0 : gain;
        }
    }
}

}  // namespace

Network::Network(Parameters& parameters, const std::string& name,
                 const std::vector<Index>& widths) {
    for (std::size_t i = 0; i + 1 < widths.size(); ++i) {
        layers_.push_back(
            {parameters.add_matrix(fmt::format("{}/{}/weights", name, i), widths[i], widths[i + 1]),
             parameters.add_vector(fmt::format("{}/{}/bias", name, i), widths[i + 1])});
    }
}

void Network::initialise(Parameters& parameters, Random random) const {
    for (const Layer& layer : layers_) {
        const auto weights = parameters[layer.weights];
        const double variance =
            (&layer == &last() ? 0.1 : 0.25) / static_cast<double>(weights.rows);
        const double limit = std::sqrt(3 * variance);
        for (Index row = 0; row < weights.rows; ++row) {
            for (float& weight : weights.row(row))
                weight = static_cast<float>(limit * (2 * random.uniform() - 1));
        }
    }
}

MatrixView<float> Network::forward(const Parameters& parameters, MatrixView<const float> input,
                                   Activations& activations, Precision precision,
                                   const Dropout& dropout) const {
    activations.input = input;
    activations.gain = 1 / (1 - dropout.rate);
    activations.outputs.resize(layers_.size());
    MatrixView<float> output;
    for (std::size_t i = 0; i < layers_.size(); ++i, input = output) {
        const Layer& layer = layers_[i];
        output = activations.outputs[i].reshape(input.rows, layer.weights.columns);
        multiply(input, parameters[layer.weights], output, precision,
                 {.bias = parameters[layer.bias].row(0), .relu = &layer != &last()});
        if (dropout.rate > 0 && &layer != &last())
            drop_units(output, dropout, &layer - layers_.data(), activations.gain);
    }
    return output;
}

void Network::backward(const Parameters& parameters, Activations& activations,
                       MatrixView<const float> output_gradient, Gradient* gradient,
                       MatrixView<float> input_gradient) const {
    activations.gradients.resize(layers_.size() - 1);
    for (Index i = std::ssize(layers_) - 1; i >= 0; --i) {
        const Layer& layer = layers_[i];
        const MatrixView<const float> input =
            i == 0 ? activations.input : activations.outputs[i - 1].view();
        if (gradient) {
            gradient->set_product({layer.weights, input, output_gradient});
            gradient->add_rows(layer.bias, output_gradient);
        }
        // ∂L/∂input = ∂L/∂output · Wᵀ, where the rectifier let the input through
        const auto earlier = i == 0
                                 ? input_gradient
                                 : activations.gradients[i - 1].reshape(input.rows, input.columns);
        if (!earlier.data) return;
        multiply(output_gradient, transposed(parameters[layer.weights]), earlier,
                 gradient ? gradient->precision() : Precision::float32,
                 {.gate = i == 0 ? MatrixView<const float>() : input});
        for (Index row = 0; i > 0 && activations.gain != 1 && row < earlier.rows; ++row) {
            for (float& value : earlier.row(row)) value *= activations.gain;
        }
        output_gradient = earlier;
    }
}

}  // namespace latent::nn
