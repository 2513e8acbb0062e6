#pragma once

#include <cstdint>
#include <limits>

#include "math/matrix.hpp"

namespace latent::neighbors {

struct Neighbour {
    void serialize(auto& archive) { archive(point, squared_distance); }

    std::int32_t point = -1;
    float squared_distance = std::numeric_limits<float>::max();
};

/// Inserts a `neighbour` that is nearer than the last of `found`, which it drops.
inline void insert_sorted(Neighbour neighbour, std::span<Neighbour> found) {
    auto at = found.end() - 1;
    for (; at != found.begin() && at[-1].squared_distance > neighbour.squared_distance; --at)
        *at = at[-1];
    *at = neighbour;
}

/// The k < N nearest neighbours (kNN) of each point, nearest first.  [N×J] → [N×k]
/// The search is brute force, in O(N²J), so callers bound N.
Matrix<Neighbour> exact_knn(MatrixView<const float> points, Index k);

/// The same search among the first `candidates` points, but it only inserts those that are nearer
/// than the last in a row of `found`.
void insert_nearer_points(MatrixView<const float> points, Index candidates,
                          MatrixView<Neighbour> found);

}  // namespace latent::neighbors
