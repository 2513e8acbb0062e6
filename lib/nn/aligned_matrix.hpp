#pragma once

#include "math/matrix.hpp"

namespace latent::nn {

constexpr Index floats_per_cache_line = 16;

/// A buffer whose rows start on cache lines, so threads that divide its columns share none.
class AlignedMatrix {
public:
    /// Allocates only in order to grow. The view is never null, even without rows.
    MatrixView<float> reshape(Index rows, Index columns) {
        padded_.reshape(std::max<Index>(rows, 1), round_up(columns, floats_per_cache_line));
        return padded_.view().row_range(0, rows).column_range(0, columns);
    }

private:
    Matrix<float> padded_;
};

}  // namespace latent::nn
