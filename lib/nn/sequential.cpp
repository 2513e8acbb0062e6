#include "nn/sequential.hpp"

#include <cassert>
#include <charconv>

namespace latent::nn {
namespace {

std::shared_ptr<Layer> make_layer(std::string_view description) {
    constexpr std::string_view dense = "dense:";
    if (description.starts_with(dense)) {
        const char* end = description.data() + description.size();
        Index outputs = 0;
        const std::string_view activation(
            std::from_chars(description.data() + dense.size(), end, outputs).ptr, end);
        if (outputs < 1) throw Error("the layer {} has no units", in_quotes(description));
        if (activation.empty() || activation == ":relu")
            return std::make_shared<Dense>(outputs, !activation.empty());
    }
    throw Error("the layer {} is not known to this version; a newer release is needed",
                in_quotes(description));
}

/// Each unit takes 16 bits of a draw.
void apply_dropout(MatrixView<float> units, const Dropout& dropout, Index layer, float scale) {
    const auto threshold = static_cast<std::uint64_t>(dropout.rate * 65536);
    for (Index i = 0; i < units.rows; ++i) {
        const Index position = dropout.positions.empty() ? i : dropout.positions[i];
        Random random(dropout.seed, "dropout", dropout.step, (layer << 32) + position);
        std::uint64_t bits = 0;
        for (Index j = 0; j < units.columns; ++j) {
            bits = j % 4 == 0 ? random() : bits >> 16;
            units(i, j) *= (bits & 0xffff) < threshold ? 0 : scale;
        }
    }
}

}  // namespace

Strings mlp_layers(std::span<const Index> hidden, Index outputs) {
    Strings layers;
    for (const Index width : hidden) layers.push_back(Dense(width, true).description());
    layers.push_back(Dense(outputs, false).description());
    return layers;
}

Sequential::Sequential(Parameters& parameters, const std::string& name, Index inputs,
                       const Strings& layers) {
    for (const std::string& description : layers) {
        const auto layer = within(name, [&] { return make_layer(description); });
        layer->declare(parameters, fmt::format("{}/{}", name, layers_.size()), inputs);
        inputs = layer->outputs();
        layers_.push_back(layer);
    }
    if (layers_.empty() || layers_.back()->has_relu())
        throw Error("{}: the layers must end in a dense one without activation", name);
}

Strings Sequential::descriptions() const {
    Strings result;
    for (const auto& layer : layers_) result.push_back(layer->description());
    return result;
}

std::vector<Index> Sequential::hidden_widths() const {
    std::vector<Index> widths;
    for (std::size_t i = 0; i + 1 < layers_.size(); ++i) widths.push_back(layers_[i]->outputs());
    return widths;
}

MatrixView<float> Sequential::forward(const Parameters& parameters, MatrixView<const float> input,
                                      Activations& activations, Precision precision,
                                      const Dropout& dropout) const {
    activations.dropout_scale = 1 / (1 - dropout.rate);
    activations.layers.resize(layers_.size());
    MatrixView<float> output;
    for (Index i = 0; i < std::ssize(layers_); ++i, input = output) {
        activations.layers[i].input = input;
        output = activations.layers[i].output.reshape(input.rows, layers_[i]->outputs());
        layers_[i]->forward(parameters, input, output, precision);
        if (dropout.rate > 0 && layers_[i]->has_relu())
            apply_dropout(output, dropout, i, activations.dropout_scale);
    }
    return output;
}

void Sequential::backward(const Parameters& parameters, Activations& activations,
                          MatrixView<const float> output_gradient, Gradient* gradient,
                          MatrixView<float> input_gradient) const {
    assert(activations.layers.size() == layers_.size());
    assert(output_gradient.columns == layers_.back()->outputs());
    for (Index i = std::ssize(layers_) - 1; i >= 0; --i) {
        const MatrixView<const float> input = activations.layers[i].input;
        const bool after_relu = i > 0 && layers_[i - 1]->has_relu();
        const auto by_input =
            i == 0 ? input_gradient
                   : activations.layers[i].input_gradient.reshape(input.rows, input.columns);
        layers_[i]->backward(parameters, {input, after_relu, output_gradient, by_input}, gradient);
        // A dropped unit is 0, so the ReLU's derivative has already removed its gradient.
        if (after_relu && activations.dropout_scale != 1) {
            for (Index row = 0; row < by_input.rows; ++row) {
                for (float& value : by_input.row(row)) value *= activations.dropout_scale;
            }
        }
        output_gradient = by_input;
    }
}

}  // namespace latent::nn
