#pragma once

#include "neighbors/knn.hpp"

namespace latent::neighbors {

/// Approximate kNN in O(N log N), by a random projection forest (Dasgupta and Freund, 2008): each
/// point is compared with those in its leaf of each tree. It is exact where that costs no more.
Matrix<Neighbour> approximate_knn(const Matrix<float>& points, Index k);

/// The same, but only the first `candidates` points can be neighbours. A point of −1 is none.
Matrix<Neighbour> approximate_knn_among(const Matrix<float>& points, Index candidates, Index k);

}  // namespace latent::neighbors
