#pragma once

#include "math/array.hpp"

/// Histograms of oriented gradients (Dalal and Triggs, 2005).
namespace latent {

/// The number of features for an image of this height, width and channels.
Index hog_size(const Shape& image_shape);

/// For each image, the gradient magnitude in 8 orientation bins for each cell of a coarse grid.
/// Each row is L1-sqrt normalised, so contrast does not matter.
void hog_features(const Array& images, const Shape& image_shape, MatrixView<float> out);

}  // namespace latent
