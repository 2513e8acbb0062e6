#pragma once

#include "neighbors/knn_graph.hpp"

namespace latent::neighbors {

/// A simplified UMAP (McInnes et al., 2018) of the graph, in which a curved or elongated cluster
/// becomes compact. It is initialised by PCA of `points`.  [N×J] → [N×4]
Matrix<float> umap_embedding(const KnnGraph& graph, const Matrix<float>& points, Index seed);

}  // namespace latent::neighbors
