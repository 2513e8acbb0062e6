#pragma once

#include "math/product/epilogue.hpp"

namespace latent::nn {

/// An image lies in one row of a matrix, line by line, with a pixel's channels side by side.
struct ImageShape {
    Index pixels() const { return height * width; }
    Index values() const { return pixels() * channels; }
    /// The shape with one pixel for each patch of this one.
    ImageShape halved(Index new_channels) const {
        return {divide_up(height, 2), divide_up(width, 2), new_channels};
    }
    bool operator==(const ImageShape&) const = default;

    Index height;
    Index width;
    Index channels;
};

/// Patches are squares of this side, at a stride of 2. Since the stride divides it, they cover all
/// inner pixels equally often, which limits checkerboard artefacts. The first patch starts one
/// pixel above and to the left of the image, which is padded with zeros.
constexpr Index patch_side = 4;

/// Copies each patch to a row (im2col).  [B × H·W·C] → [B·⌈H/2⌉·⌈W/2⌉ × 16·C]
void unfold(MatrixView<const float> images, const ImageShape& shape, MatrixView<float> patches);

/// The transpose of unfold(): images = epilogue(the sum of the overlapping patches).
void fold(MatrixView<const float> patches, const ImageShape& shape, MatrixView<float> images,
          const Epilogue& epilogue);

}  // namespace latent::nn
