#pragma once

#include "base/text.hpp"
#include "math/matrix.hpp"

namespace latent::neighbors {

/// Enough for a share to be read to a few percent, and few enough to stay within a rare class.
constexpr Index mixing_neighbours = 30;

/// Means over the points.
struct BatchMixing {
    double observed = 0;      ///< the share of a point's neighbours that are in other batches
    double expected = 0;      ///< the share of the other points of its class that are
    double label_purity = 0;  ///< the share of its neighbours that are in its class
};

/// Needs N > `mixing_neighbours`, and takes the time of exact_knn().  [N×J], [N], [N]
BatchMixing batch_mixing(MatrixView<const float> points, const Strings& batches,
                         const Strings& classes);

}  // namespace latent::neighbors
