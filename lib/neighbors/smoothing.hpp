#pragma once

#include "neighbors/knn_graph.hpp"

namespace latent::neighbors {

/// Replaces each point by the mean of itself and its neighbours, `rounds` times. That averages out
/// the noise, which in many dimensions is most of the distance between points.
void smooth(const Graph& graph, Index rounds, Matrix<float>& points);

}  // namespace latent::neighbors
