#pragma once

#include "math/array.hpp"

namespace latent {

/// How many numbers describe the edges of an image of this height, width and channels.
Index hog_size(const Shape& image_shape);

/// For `out.rows` images from row `first` on: how strong their edges are in each of eight
/// directions about each point of a coarse grid. Each row is the root of shares that add up to 1,
/// so contrast does not matter, and a small shift matters little.
void hog_features(const Array& images, Index first, const Shape& image_shape,
                  MatrixView<float> out);

}  // namespace latent
