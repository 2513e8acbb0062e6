#pragma once

#include "neighbors/knn_graph.hpp"

namespace latent::neighbors {

/// Places the points of a graph so that neighbours lie together and all others apart, in the manner
/// of UMAP. A curved or drawn-out cluster thereby becomes a compact one. It starts from the
/// principal components of `points`.  [N×J] → [N×4]
Matrix<float> umap_embedding(const KnnGraph& graph, const Matrix<float>& points, Index seed);

}  // namespace latent::neighbors
