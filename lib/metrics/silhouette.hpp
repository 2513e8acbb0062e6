#pragma once

#include <optional>

#include "math/matrix.hpp"

namespace latent::metrics {

/// The mean silhouette (Rousseeuw 1987) under Euclidean distance, of points that are stored as
/// columns, in clusters that are numbered from 0.  [D×N], [N] → [−1, 1]
/// A point that is alone in its cluster has 0. Nothing if all are in one cluster.
std::optional<double> silhouette(MatrixView<const double> points, std::span<const Index> clusters);

}  // namespace latent::metrics
