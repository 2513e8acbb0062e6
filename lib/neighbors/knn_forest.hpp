#pragma once

#include "neighbors/knn.hpp"

namespace latent::neighbors {

/// Approximate kNN in O(N log N), by a random projection forest (Dasgupta and Freund, 2008): each
/// point is compared with those in its leaf of each tree. It is exact where that costs no more.
Matrix<Neighbour> approximate_knn(const Matrix<float>& points, Index k);

}  // namespace latent::neighbors
