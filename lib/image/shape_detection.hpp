#pragma once

#include "table/table.hpp"

namespace latent {

/// The table's own image shape, if it has one of at least 8 x 8. Otherwise that of a grey square,
/// if the width is a square number and adjacent pixels are correlated. Else empty.
Shape detect_image_shape(const Table& table);

}  // namespace latent
