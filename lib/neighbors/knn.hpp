#pragma once

#include <cstdint>

#include "math/matrix.hpp"

namespace latent::neighbors {

struct Neighbour {
    void serialize(auto& archive) { archive(point, squared_distance); }

    std::int32_t point;
    float squared_distance;
};

/// The `count` < N other points that are nearest to each, nearest first.  [N×J] → [N × count]
/// The search is exact and takes N²·J steps, so callers bound N.
Matrix<Neighbour> nearest(MatrixView<const float> points, Index count);

}  // namespace latent::neighbors
