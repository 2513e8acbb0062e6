#pragma once

#include <cstdint>
#include <vector>

#include "math/matrix.hpp"
#include "math/random.hpp"

namespace latent::neighbors {

/// An undirected, weighted graph. Each edge is listed at both of its ends.
struct Graph {
    struct Edge {
        void serialize(auto& archive) { archive(to, weight, squared_distance); }

        std::int32_t to;
        float weight;
        float squared_distance = 0;
    };

    Index size() const { return std::ssize(edges); }
    /// The total weight of each node's edges.
    std::vector<double> volumes() const;
    /// A neighbour, drawn in proportion to the weights.
    Index sample_neighbour(Index node, Random& random) const;
    /// The given nodes, numbered from 0, with the edges among them.
    Graph subgraph(std::span<const Index> nodes) const;

    void serialize(auto& archive) { archive(edges); }

    std::vector<std::vector<Edge>> edges;
};

/// The symmetric k-nearest-neighbour (kNN) graph. A point's edges start with its own neighbours,
/// nearest first. The weights are UMAP's, in (0, 1], which adapt to the local density.
Graph knn_graph(const Matrix<float>& points, Index k);

}  // namespace latent::neighbors
