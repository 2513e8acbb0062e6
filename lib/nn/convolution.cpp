#include "nn/convolution.hpp"

#include <cassert>

#include "parallel/parallel_for.hpp"

namespace latent::nn {
namespace {

constexpr Index patch_pixels = patch_side * patch_side;

template <class T>
MatrixView<T> part_of(MatrixView<T> images, IndexRange part) {
    return images.row_range(part.first, part.count);
}

/// Some images, as a matrix with that many `columns`: a row for each pixel, if they are channels.
template <class T>
MatrixView<T> as_rows_of(Index columns, MatrixView<T> images, IndexRange part) {
    assert(part.count == 1 || images.stride == images.columns);
    return {&images(part.first, 0), part.count * images.columns / columns, columns};
}

/// A chunk's share of the gradient of the weights, until it is added.
struct ChunkGradient {
    static ChunkGradient& of_this_thread() {
        thread_local ChunkGradient own;
        return own;
    }

    IndexRange part;
    AlignedMatrix buffer;
    MatrixView<float> weights;
};

std::string text_of(const ImageShape& shape) {
    return fmt::format("{}x{}x{}", shape.height, shape.width, shape.channels);
}

void check_inputs(const Layer& layer, const ImageShape& wanted, Index inputs) {
    if (wanted.values() != inputs)
        throw Error("the layer {} cannot take {}", in_quotes(layer.description()),
                    counted(inputs, "input"));
}

}  // namespace

Index PatchLayer::chunk_size() const {
    constexpr Index cached_values = 1 << 17;  // half of a 1 MB L2 cache; the product needs the rest
    // The pixels of several images make one matrix only if no padding lies between them.
    if (large_.values() % floats_per_cache_line + small_.values() % floats_per_cache_line > 0)
        return 1;
    return std::max<Index>(cached_values / (small_.pixels() * (weights_.rows + small_.channels)),
                           1);
}

MatrixView<float> PatchLayer::patch_buffer(Index images) const {
    thread_local AlignedMatrix buffer;
    return buffer.reshape(images * small_.pixels(), weights_.rows);
}

void PatchLayer::for_each_chunk(Index images, ChunkWork work) const {
    const Index size = chunk_size();
    parallel_for(divide_up(images, size), [&](Index chunk) {
        const IndexRange part{chunk * size, std::min(size, images - chunk * size)};
        work(part, patch_buffer(part.count));
    });
}

// ∂L/∂W = patchesᵀ · pixels of the small side. The chunks' products are added in order.
void PatchLayer::backward_by_chunks(MatrixView<const float> small,
                                    MatrixView<const float> output_gradient, Gradient* gradient,
                                    ChunkWork work) const {
    if (!gradient) return for_each_chunk(small.rows, work);
    const Index size = chunk_size();
    const auto multiply_chunk = [&](Index chunk, int /*thread*/) {
        ChunkGradient& own = ChunkGradient::of_this_thread();
        own.part = {chunk * size, std::min(size, small.rows - chunk * size)};
        own.weights = own.buffer.reshape(weights_.rows, weights_.columns);
        const auto patches = patch_buffer(own.part.count);
        work(own.part, patches);
        store_outer_products(patches, as_rows_of(small_.channels, small, own.part),
                             gradient->precision(), own.weights);
    };
    gradient->materialise(weights_);
    parallel_in_order(divide_up(small.rows, size), multiply_chunk, [&](int /*thread*/) {
        const ChunkGradient& own = ChunkGradient::of_this_thread();
        gradient->add(weights_, own.weights);
        gradient->add_rows(bias_, as_rows_of(bias_.columns, output_gradient, own.part));
    });
}

std::string Convolution::description() const {
    return fmt::format("conv:{}:{}:relu", text_of(large_), text_of(small_));
}

void Convolution::declare(Parameters& parameters, const std::string& path, Index inputs) {
    check_inputs(*this, large_, inputs);
    add_parameters(parameters, path, {patch_pixels * large_.channels, small_.channels},
                   small_.channels);
}

void Convolution::initialise(Parameters& parameters, Random& random) const {
    fill_uniform(parameters[weights_], 1 / static_cast<double>(weights_.rows), random);
}

void Convolution::forward(const Parameters& parameters, MatrixView<const float> input,
                          MatrixView<float> output, Precision precision) const {
    for_each_chunk(input.rows, [&](IndexRange part, MatrixView<float> patches) {
        unfold(part_of(input, part), large_, patches);
        multiply(patches, parameters[weights_], as_rows_of(small_.channels, output, part),
                 precision, {.bias = bias(parameters), .relu = true});
    });
}

void Convolution::backward(const Parameters& parameters, const Backward& pass,
                           Gradient* gradient) const {
    const auto work = [&](IndexRange part, MatrixView<float> patches) {
        const auto input = part_of(pass.input, part);
        if (pass.input_gradient.data) {  // ∂L/∂input = fold(∂L/∂output · Wᵀ)
            multiply(as_rows_of(small_.channels, pass.output_gradient, part),
                     transposed(parameters[weights_]), patches, pass.precision);
            fold(patches, large_, part_of(pass.input_gradient, part), pass.through_relu(input));
        }
        if (gradient) unfold(input, large_, patches);
    };
    backward_by_chunks(pass.output_gradient, pass.output_gradient, gradient, work);
}

std::string TransposedConvolution::description() const {
    return fmt::format("conv_transpose:{}:{}{}", text_of(small_), text_of(large_),
                       has_relu() ? ":relu" : "");
}

void TransposedConvolution::declare(Parameters& parameters, const std::string& path, Index inputs) {
    check_inputs(*this, small_, inputs);
    add_parameters(parameters, path, {patch_pixels * large_.channels, small_.channels},
                   has_relu() ? large_.channels : large_.values());
}

void TransposedConvolution::initialise(Parameters& parameters, Random& random) const {
    constexpr Index patches_over_a_pixel = 4;
    const auto fan_in = static_cast<double>(patches_over_a_pixel * small_.channels);
    fill_uniform(parameters[weights_], (has_relu() ? 1 : 0.1) / fan_in, random);
}

void TransposedConvolution::forward(const Parameters& parameters, MatrixView<const float> input,
                                    MatrixView<float> output, Precision precision) const {
    thread_local AlignedMatrix buffer;
    const auto biases = buffer.reshape(1, large_.values()).row(0);
    for (Index first = 0; first < large_.values(); first += bias_.columns)
        std::ranges::copy(bias(parameters), &biases[first]);
    for_each_chunk(input.rows, [&](IndexRange part, MatrixView<float> patches) {
        multiply(as_rows_of(small_.channels, input, part), transposed(parameters[weights_]),
                 patches, precision);
        fold(patches, large_, part_of(output, part), {.bias = biases, .relu = has_relu()});
    });
}

void TransposedConvolution::backward(const Parameters& parameters, const Backward& pass,
                                     Gradient* gradient) const {
    const auto work = [&](IndexRange part, MatrixView<float> patches) {
        unfold(part_of(pass.output_gradient, part), large_, patches);
        if (!pass.input_gradient.data) return;
        // ∂L/∂input = unfold(∂L/∂output) · W, where the ReLU before it was active
        const auto input = as_rows_of(small_.channels, pass.input, part);
        multiply(patches, parameters[weights_],
                 as_rows_of(small_.channels, pass.input_gradient, part), pass.precision,
                 pass.through_relu(input));
    };
    backward_by_chunks(pass.input, pass.output_gradient, gradient, work);
}

}  // namespace latent::nn
