#pragma once

#include <cstdint>

#include "math/matrix.hpp"

namespace latent::neighbors {

struct Neighbour {
    void serialize(auto& archive) { archive(point, squared_distance); }

    std::int32_t point;
    float squared_distance;
};

/// The k < N nearest neighbours (kNN) of each point, nearest first.  [N×J] → [N×k]
/// The search is brute force, in O(N²J), so callers bound N.
Matrix<Neighbour> exact_knn(MatrixView<const float> points, Index k);

}  // namespace latent::neighbors
