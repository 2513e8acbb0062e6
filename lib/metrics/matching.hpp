#pragma once

#include <vector>

#include "math/matrix.hpp"

namespace latent::metrics {

/// Gives each row a different column, so that the total gain is greatest.  [R×C], R ≤ C → [R]
std::vector<Index> best_matching(MatrixView<const double> gains);

}  // namespace latent::metrics
