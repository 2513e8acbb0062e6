#pragma once

#include <span>

#include "math/matrix.hpp"

namespace latent {

/// The squared distance from each of N points, stored as columns, to `centre`.  [D×N], [D] → [N]
/// Differences are taken before squaring: the expanded form cancels for distant points.
void squared_distances(MatrixView<const double> points, std::span<const double> centre,
                       std::span<double> out);

/// Σ ((a − b) · scale)²
double scaled_distance(std::span<const double> a, std::span<const double> b,
                       std::span<const double> scales);

}  // namespace latent
