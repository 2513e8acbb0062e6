#include "nn/convolution.hpp"

#include "nn/sequential.hpp"
#include "support.hpp"

namespace latent::test {
namespace {

/// Calls `visit(large value, small value, weight's row, weight's column)` for each multiplication.
void for_each_tap(nn::ImageShape large, Index channels, const auto& visit) {
    const Index height = (large.height + 1) / 2;
    const Index width = (large.width + 1) / 2;
    for (Index pixel = 0; pixel < height * width; ++pixel) {
        for (Index tap = 0; tap < 16; ++tap) {
            const Index y = 2 * (pixel / width) + tap / 4 - 1;
            const Index x = 2 * (pixel % width) + tap % 4 - 1;
            if (y < 0 || y >= large.height || x < 0 || x >= large.width) continue;
            for (Index c = 0; c < large.channels; ++c) {
                for (Index f = 0; f < channels; ++f)
                    visit((y * large.width + x) * large.channels + c, pixel * channels + f,
                          tap * large.channels + c, f);
            }
        }
    }
}

/// One layer with random parameters, and a forward and a backward pass through it.
struct LayerPasses {
    LayerPasses(nn::Layer& layer, Index inputs, Index rows, Precision precision) {
        layer.declare(parameters, "layer", inputs);
        Random(1, "parameters").fill_normal(parameters.values());
        input = random_rows(buffers[0], rows, inputs, 2);
        output = random_rows(buffers[1], rows, layer.outputs(), 3);
        by_output = random_rows(buffers[2], rows, layer.outputs(), 4);
        by_input = random_rows(buffers[3], rows, inputs, 5);
        layer.forward(parameters, input, output, precision);
        nn::Gradient gradient(parameters, precision);
        layer.backward(parameters, {input, true, by_output, by_input, precision}, &gradient);
        bias = gradient.materialised()[0];
        weights = gradient.materialised()[1];
        by_bias = copy_of<float>(bias.in(gradient.buffer()));
        by_weights = copy_of<float>(weights.in(gradient.buffer()));
    }

    static MatrixView<float> random_rows(nn::AlignedMatrix& buffer, Index rows, Index columns,
                                         Index seed) {
        const auto view = buffer.reshape(rows, columns);
        for (Index i = 0; i < rows; ++i) Random(seed, "rows", 0, i).fill_normal(view.row(i));
        return view;
    }

    nn::Parameters parameters;
    std::array<nn::AlignedMatrix, 4> buffers;
    MatrixView<float> input, output, by_output, by_input;
    nn::Slot weights, bias;
    Matrix<float> by_weights, by_bias;
};

/// The same passes by plain loops.
void check_against_loops(nn::Layer& layer, nn::ImageShape large, Index channels, bool transposed,
                         Index rows, Precision precision) {
    const Index inputs = (transposed ? large.halved(channels) : large).values();
    const LayerPasses found(layer, inputs, rows, precision);
    const auto weights = found.parameters[found.weights];
    Matrix<double> output(rows, layer.outputs());
    Matrix<double> by_input(rows, inputs);
    Matrix<double> by_weights(weights.rows, weights.columns);
    Matrix<double> by_bias(1, found.bias.columns);
    for (Index n = 0; n < rows; ++n) {
        for_each_tap(large, channels, [&](Index in, Index out, Index row, Index column) {
            if (transposed) std::swap(in, out);
            output(n, out) += found.input(n, in) * weights(row, column);
            if (found.input(n, in) > 0)
                by_input(n, in) += found.by_output(n, out) * weights(row, column);
            by_weights(row, column) += found.input(n, in) * found.by_output(n, out);
        });
        for (Index j = 0; j < layer.outputs(); ++j) {
            output(n, j) += found.parameters[found.bias](0, j % found.bias.columns);
            if (layer.has_relu()) output(n, j) = std::max(output(n, j), 0.0);
            by_bias(0, j % found.bias.columns) += found.by_output(n, j);
        }
    }
    const auto error = [](const auto& ours, const Matrix<double>& exact) {
        return distance(copy_of<double>(ours), exact) / std::ranges::max(exact.values());
    };
    const double tolerance = precision == Precision::float32 ? 1e-5 : 2e-2;
    CHECK(error(found.output, output) < tolerance);
    CHECK(error(found.by_input, by_input) < tolerance);
    CHECK(error(found.by_weights.view(), by_weights) < tolerance);
    CHECK(error(found.by_bias.view(), by_bias) < 1e-4);  // a float32 sum of up to 30,000 terms
}

}  // namespace

TEST_CASE("convolutions and their transposes agree with plain loops, forward and backward") {
    struct Case {
        nn::ImageShape large;
        Index channels;
        Index rows;
    };
    // Grey, colour, odd and flat images; the last two take several chunks, with a short last one.
    const std::array cases{Case{{8, 8, 1}, 4, 3},    Case{{9, 13, 3}, 5, 3},
                           Case{{1, 2, 6}, 17, 2},   Case{{128, 11, 2}, 3, 2},
                           Case{{7, 7, 16}, 16, 33}, Case{{32, 32, 1}, 4, 28}};
    on_each_instruction_set([&] {
        for (const auto& [large, channels, rows] : cases) {
            for (const Precision precision : {Precision::float32, Precision::bfloat16}) {
                nn::Convolution down(large, channels);
                check_against_loops(down, large, channels, false, rows, precision);
                nn::TransposedConvolution up(channels, large, rows % 2 == 1);
                check_against_loops(up, large, channels, true, rows, precision);
            }
        }
    });
}

TEST_CASE("a convolution's bits depend on neither the threads nor the other rows") {
    const nn::ImageShape large{14, 14, 16};
    nn::Convolution down(large, 32);
    nn::TransposedConvolution up(32, large, true);
    for (const auto& each :
         {std::pair<nn::Layer*, Index>{&down, up.outputs()}, {&up, down.outputs()}}) {
        const auto results = [&](int threads, Index rows) {
            std::vector<Matrix<float>> all;
            with_threads(threads, [&] {
                const LayerPasses passes(*each.first, each.second, rows, fastest_precision());
                all = {copy_of<float>(passes.output), copy_of<float>(passes.by_input),
                       passes.by_weights, passes.by_bias};
            });
            return all;
        };
        const auto one = results(1, 30);
        const auto three = results(3, 30);
        for (std::size_t i = 0; i < one.size(); ++i) CHECK(distance(one[i], three[i]) == 0);
        CHECK(std::ranges::equal(results(1, 1)[0].row(0), one[0].row(0)));
    }
}

TEST_CASE("a convolutional decoder mirrors its encoder, also for odd sides") {
    const nn::ImageShape image{9, 14, 3};
    const std::array<Index, 2> channels{4, 6};
    const std::array<Index, 2> hidden{20, 10};
    const Strings encoder{"conv:9x14x3:5x7x4:relu", "conv:5x7x4:3x4x6:relu", "dense:20:relu",
                          "dense:10:relu", "dense:2"};
    const Strings decoder{"dense:10:relu", "dense:20:relu", "dense:72:relu",
                          "conv_transpose:3x4x6:5x7x4:relu", "conv_transpose:5x7x4:9x14x3"};
    CHECK(nn::conv_encoder_layers(image, channels, hidden, 2) == encoder);
    CHECK(nn::conv_decoder_layers(image, channels, hidden) == decoder);
    nn::Parameters parameters;
    CHECK(nn::Sequential(parameters, "encoder", image.values(), encoder).descriptions() == encoder);
    CHECK(nn::Sequential(parameters, "decoder", 1, decoder).descriptions() == decoder);
}

TEST_CASE("a convolution whose shapes do not fit is refused") {
    nn::Parameters parameters;
    const auto refused = [&](const char* layer, const char* message) {
        return fails_with(message, [&] {
            nn::Sequential(parameters, "net", 64, {layer, "dense:2"});
        });
    };
    CHECK(refused("conv:8x8x2:4x4x3:relu", "cannot take 64 inputs"));
    CHECK(refused("conv_transpose:4x4x3:8x8x1", "cannot take 64 inputs"));
    CHECK(refused("conv:8x8x1:4x5x3:relu", "not known"));
    CHECK(refused("conv_transpose:4x4x4:9x8x1", "not known"));
    CHECK(refused("conv:8x8x1:4x4x3", "not known"));
    CHECK(refused("conv:8x8:4x4x3:relu", "has no units"));
    CHECK(refused("conv:8x8x1:4x4x-3:relu", "has no units"));
    CHECK(refused("conv:8x8x1:4x4x4000000000000000000:relu", "too large"));
}

}  // namespace latent::test
