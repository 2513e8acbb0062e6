#pragma once

#include "math/matrix.hpp"

namespace latent {

/// Orthonormal rows that nearly span the `count` directions in which rows vary most, the
/// greatest first. Any beyond the rank are zero. The rows are left centred.  [N×D] → [count × D]
Matrix<float> principal_axes(MatrixView<float> rows, Index count, int rounds = 12);

}  // namespace latent
