#pragma once

#include "neighbors/partition.hpp"

namespace latent::neighbors {

/// The edges of a tree over all points, shortest first.
using SpanningTree = std::vector<std::pair<Index, Index>>;

/// The minimum spanning tree within the kNN graph of the `points`. Components of the graph are
/// joined by the shortest links among a sample of the points.
SpanningTree spanning_tree(const Graph& graph, const Matrix<float>& points);

/// Genie (Gagolewski, Bartoszuk and Cena, 2016): single linkage, except that while the Gini index
/// of the cluster sizes is above `max_gini`, a smallest cluster must be merged. It gives a
/// partition for each of the `cluster_counts`, which descend.
std::vector<Partition> genie(const SpanningTree& tree, std::span<const Index> cluster_counts,
                             double max_gini);

}  // namespace latent::neighbors
