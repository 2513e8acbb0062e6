#pragma once

#include <cstdint>
#include <vector>

#include "math/matrix.hpp"
#include "math/random.hpp"

namespace latent::neighbors {

/// Who is near whom. Every edge is listed at both of its ends, with one weight in (0, 1].
class KnnGraph {
public:
    struct Edge {
        void serialize(auto& archive) { archive(to, weight); }

        std::int32_t to;
        float weight;
    };

    KnnGraph() = default;
    /// Joins each of at least two points to its `count` nearest, with the weights of UMAP: they
    /// follow the spacing about each point, so dense and sparse regions are knit alike.
    KnnGraph(MatrixView<const float> points, Index count);

    Index size() const { return std::ssize(edges_); }
    std::span<const Edge> edges(Index point) const { return edges_[point]; }

    /// A neighbour, drawn in proportion to the weights.
    Index draw(Index point, Random& random) const;

    void serialize(auto& archive) { archive(edges_); }

private:
    std::vector<std::vector<Edge>> edges_;
};

}  // namespace latent::neighbors
