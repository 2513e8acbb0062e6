#pragma once

#include "math/matrix.hpp"

namespace latent {

/// Approximate PCA: the first `count` principal axes as orthonormal rows, by subspace iteration.
/// Any beyond the rank are zero. It centres `rows` in place.  [N×D] → [count × D]
Matrix<float> principal_axes(MatrixView<float> rows, Index count, int rounds = 12);

}  // namespace latent
