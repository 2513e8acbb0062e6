#pragma once

#include "neighbors/partition.hpp"
#include "vade/init/features.hpp"

namespace latent::vade {

/// The rows in the forms that the clustering methods take.
struct Space {
    /// The graph suits that many `clusters`, or an unknown number if that is 0.
    Space(const vae::Preprocessing& steps, const Rows& rows, const Shape& image_shape,
          Index clusters, Index seed);

    Index size() const { return points.rows(); }

    bool high_dimensional;
    Matrix<float> points;  ///< of unit length if high-dimensional, so that they compare by angle
    neighbors::Graph graph;
    /// What a Gaussian mixture is fitted to: the user's own columns if they are few, else the first
    /// principal components.
    Table table;
    bool table_is_partial;  ///< it has only a small part of the variance
};

/// Most rows of a Space.
struct Resample {
    /// It has at least `min_rows`, or all.
    Resample(const neighbors::Graph& whole, Index min_rows, Random random);

    /// From its own rows to all: another row joins its nearest neighbour among them.
    neighbors::Partition extended(const neighbors::Partition& own) const {
        return take(own, nearest);
    }

    std::vector<Index> rows;
    std::vector<Index> nearest;  ///< for every row of the space, a position in `rows`
};

}  // namespace latent::vade
