#include "nn/sequential.hpp"

#include <cassert>

#include "nn/convolution.hpp"

namespace latent::nn {
namespace {

/// "28x28x1", or with one `extent` "512".
Shape parse_sizes(const std::string& text, std::size_t extents, std::string_view layer) {
    Shape sizes;
    for (const auto& part : split(text, 'x')) sizes.push_back(parse_integer(part).value_or(0));
    if (sizes.size() != extents || std::ranges::min(sizes) < 1)
        throw Error("the layer {} has no units", in_quotes(layer));
    element_count(sizes);  // refuses an absurd size before it can overflow
    return sizes;
}

std::shared_ptr<Layer> make_layer(std::string_view description) {
    Strings words = split(description, ':');
    const bool relu = description.ends_with(":relu");
    if (relu) words.pop_back();
    if (words.size() == 2 && words[0] == "dense")
        return std::make_shared<Dense>(parse_sizes(words[1], 1, description)[0], relu);
    if (words.size() == 3 && (words[0] == "conv" || words[0] == "conv_transpose")) {
        const auto image = [&](const std::string& word) {
            const Shape sizes = parse_sizes(word, 3, description);
            return ImageShape{sizes[0], sizes[1], sizes[2]};
        };
        const ImageShape input = image(words[1]);
        const ImageShape output = image(words[2]);
        if (words[0] == "conv" && relu && output == input.halved(output.channels))
            return std::make_shared<Convolution>(input, output.channels);
        if (words[0] == "conv_transpose" && input == output.halved(input.channels))
            return std::make_shared<TransposedConvolution>(input.channels, output, relu);
    }
    throw Error("the layer {} is not known to this version; a newer release is needed",
                in_quotes(description));
}

}  // namespace

// Each unit takes 16 bits of a draw.
void Dropout::apply(MatrixView<float> units, Index layer) const {
    if (rate == 0) return;
    const auto threshold = static_cast<std::uint64_t>(rate * 65536);
    const float factor = scale();
    for (Index i = 0; i < units.rows; ++i) {
        Random random(seed, "dropout", step,
                      (layer << 32) + (positions.empty() ? i : positions[i]));
        std::uint64_t bits = 0;
        for (Index j = 0; j < units.columns; ++j) {
            bits = j % 4 == 0 ? random() : bits >> 16;
            units(i, j) *= (bits & 0xffff) < threshold ? 0 : factor;
        }
    }
}

Strings mlp_layers(std::span<const Index> hidden, Index outputs) {
    Strings layers;
    for (const Index width : hidden) layers.push_back(Dense(width, true).description());
    layers.push_back(Dense(outputs, false).description());
    return layers;
}

Strings conv_encoder_layers(ImageShape image, std::span<const Index> channels,
                            std::span<const Index> hidden, Index outputs) {
    Strings layers;
    for (const Index count : channels) {
        layers.push_back(Convolution(image, count).description());
        image = image.halved(count);
    }
    std::ranges::copy(mlp_layers(hidden, outputs), std::back_inserter(layers));
    return layers;
}

Strings conv_decoder_layers(ImageShape image, std::span<const Index> channels,
                            std::span<const Index> hidden) {
    Strings layers;  // from the last to the first
    for (const Index count : channels) {
        layers.push_back(TransposedConvolution(count, image, !layers.empty()).description());
        image = image.halved(count);
    }
    layers.push_back(Dense(image.values(), true).description());
    for (const Index width : hidden) layers.push_back(Dense(width, true).description());
    std::ranges::reverse(layers);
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
        throw Error("{}: the layers must end in one without activation", name);
}

Strings Sequential::descriptions() const {
    Strings result;
    for (const auto& layer : layers_) result.push_back(layer->description());
    return result;
}

std::vector<Shape> Sequential::hidden_shapes() const {
    std::vector<Shape> shapes;
    for (std::size_t i = 0; i + 1 < layers_.size(); ++i)
        shapes.push_back(layers_[i]->output_shape());
    return shapes;
}

std::vector<Index> Sequential::hidden_widths() const {
    std::vector<Index> widths;
    for (const Shape& shape : hidden_shapes()) {
        if (shape.size() == 1) widths.push_back(shape[0]);
    }
    return widths;
}

const Dense& Sequential::head() const {
    if (const auto* dense = dynamic_cast<const Dense*>(layers_.back().get())) return *dense;
    throw Error("the last layer is {}, and not a dense one",
                in_quotes(layers_.back()->description()));
}

MatrixView<float> Sequential::forward(const Parameters& parameters, MatrixView<const float> input,
                                      Activations& activations, Precision precision,
                                      const Dropout& dropout) const {
    activations.dropout_scale = dropout.scale();
    activations.layers.resize(layers_.size());
    MatrixView<float> output;
    for (Index i = 0; i < std::ssize(layers_); ++i, input = output) {
        activations.layers[i].input = input;
        output = activations.layers[i].output.reshape(input.rows, layers_[i]->outputs());
        layers_[i]->forward(parameters, input, output, precision);
        if (layers_[i]->has_relu()) dropout.apply(output, i);
    }
    return output;
}

void Sequential::backward(const Parameters& parameters, Activations& activations,
                          MatrixView<const float> output_gradient, Gradient* gradient,
                          MatrixView<float> input_gradient) const {
    assert(activations.layers.size() == layers_.size());
    assert(output_gradient.columns == layers_.back()->outputs());
    const Precision precision = gradient ? gradient->precision() : Precision::float32;
    for (Index i = std::ssize(layers_) - 1; i >= 0; --i) {
        const MatrixView<const float> input = activations.layers[i].input;
        const bool after_relu = i > 0 && layers_[i - 1]->has_relu();
        const auto by_input =
            i == 0 ? input_gradient
                   : activations.layers[i].input_gradient.reshape(input.rows, input.columns);
        layers_[i]->backward(parameters, {input, after_relu, output_gradient, by_input, precision},
                             gradient);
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
