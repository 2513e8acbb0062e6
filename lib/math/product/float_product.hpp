#pragma once

#include "math/linear_algebra.hpp"

namespace latent {

/// The product of two matrices in float32, on all threads.
Matrix<float> product(MatrixView<const float> left, MatrixView<const float> right,
                      Transpose which = Transpose::neither);

}  // namespace latent
