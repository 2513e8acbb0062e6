#pragma once

#include <cstdint>
#include <vector>

#include "math/matrix.hpp"
#include "math/random.hpp"

namespace latent::neighbors {

/// The symmetric k-nearest-neighbour (kNN) graph. Each edge is listed at both of its ends.
class KnnGraph {
public:
    struct Edge {
        void serialize(auto& archive) { archive(to, weight); }

        std::int32_t to;
        float weight;  ///< in (0, 1]
    };

    KnnGraph() = default;
    /// Needs at least two points. The weights are UMAP's, which adapt to the local density.
    KnnGraph(MatrixView<const float> points, Index k);

    Index size() const { return std::ssize(edges_); }
    std::span<const Edge> edges(Index point) const { return edges_[point]; }

    /// A neighbour, drawn in proportion to the weights.
    Index sample_neighbour(Index point, Random& random) const;

    void serialize(auto& archive) { archive(edges_); }

private:
    std::vector<std::vector<Edge>> edges_;
};

}  // namespace latent::neighbors
