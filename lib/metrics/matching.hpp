#pragma once

#include <vector>

#include "math/matrix.hpp"

namespace latent::metrics {

/// Linear assignment: a different column for each row, to maximise the gain.  [R×C], R ≤ C → [R]
std::vector<Index> best_matching(MatrixView<const double> gains);

}  // namespace latent::metrics
