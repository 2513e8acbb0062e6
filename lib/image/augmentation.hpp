#pragma once

#include "table/row_source.hpp"

namespace latent {

/// Data augmentation. Row v·N + i is image i of the N in `images` after a small rotation, scaling,
/// shear and translation, drawn from v, i and `seed`. The `variants` of each are made when read.
Rows random_affine(const Rows& images, const Shape& image_shape, Index variants, Index seed);

}  // namespace latent
