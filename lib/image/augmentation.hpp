#pragma once

#include "table/table.hpp"

namespace latent {

/// The table's own image shape, if it has one of at least 8 x 8. Otherwise that of a grey square,
/// if the width is a square number and values are much more like those beside and below them than
/// like those half a line away. Else empty.
Shape find_image_shape(const Table& table);

/// Row v·N + i is image i of the N in `images`, a little turned, stretched, sheared and shifted, at
/// random by v, i and `seed`. There are `variants` of each, made when they are read.
Rows random_affine(const Rows& images, const Shape& image_shape, Index variants, Index seed);

}  // namespace latent
