#pragma once

#include "nn/layer.hpp"
#include "nn/patches.hpp"

namespace latent::nn {

/// What a strided convolution and its transpose share: a linear map between a large image and one
/// of half its height and width, which is a matrix product on the patches of the large one.
///
/// Threads take a few images at a time, whose patches stay in their caches. The results do not
/// depend on the number of threads.
class PatchLayer : public Layer {
protected:
    /// The weights are [16 · large channels × small channels].
    PatchLayer(ImageShape large, Index small_channels, ImageShape output, bool relu)
        : Layer({output.height, output.width, output.channels}, relu),
          large_(large),
          small_(large.halved(small_channels)) {}

    /// Calls `work` in parallel for a few images at a time, with this thread's room for their
    /// patches.
    using ChunkWork = Callback<void(IndexRange images, MatrixView<float> patches)>;
    void for_each_chunk(Index images, ChunkWork work) const;
    /// The same for the backward pass. If there is a `gradient`, `work` must leave the patches of
    /// the large side; with the `small` side they give that of the weights.
    void backward_by_chunks(MatrixView<const float> small, MatrixView<const float> output_gradient,
                            Gradient* gradient, ChunkWork work) const;

    ImageShape large_;
    ImageShape small_;

private:
    Index chunk_size() const;
    MatrixView<float> patch_buffer(Index images) const;
};

/// A convolution with a stride of 2, and a ReLU.
class Convolution final : public PatchLayer {
public:
    Convolution(ImageShape input, Index channels)
        : PatchLayer(input, channels, input.halved(channels), true) {}

    std::string description() const override;
    void declare(Parameters& parameters, const std::string& path, Index inputs) override;
    void initialise(Parameters& parameters, Random& random) const override;
    void forward(const Parameters& parameters, MatrixView<const float> input,
                 MatrixView<float> output, Precision precision) const override;
    void backward(const Parameters& parameters, const Backward& pass,
                  Gradient* gradient) const override;
};

/// The transpose of a Convolution. With a ReLU it has a bias for each channel. Without one it ends
/// a decoder, and has a bias for each output, which can hold the mean image.
class TransposedConvolution final : public PatchLayer {
public:
    TransposedConvolution(Index input_channels, ImageShape output, bool relu)
        : PatchLayer(output, input_channels, output, relu) {}

    std::string description() const override;
    void declare(Parameters& parameters, const std::string& path, Index inputs) override;
    void initialise(Parameters& parameters, Random& random) const override;
    void forward(const Parameters& parameters, MatrixView<const float> input,
                 MatrixView<float> output, Precision precision) const override;
    void backward(const Parameters& parameters, const Backward& pass,
                  Gradient* gradient) const override;
};

}  // namespace latent::nn
