#pragma once

#include "neighbors/knn_graph.hpp"

/// Clusters as a graph sees them.
namespace latent::neighbors {

/// The group of each point, counted from 0.
using Partition = std::vector<Index>;

/// The number of points in each group, up to the last that has any.
std::vector<Index> group_sizes(const Partition& partition);

/// Numbers the groups from the largest down.
void renumber(Partition& partition);

/// Moves points to the group that holds most of their edges' weight, but empties no group.
void label_propagation(const KnnGraph& graph, Partition& partition);

/// Joins groups until `count` are left, each time the pair with the greatest
///     weight between them · (a + b)^`growth` / (a·b),
/// where a and b are the weights of all their edges. At 0 this is average linkage; −1 favours
/// groups of equal size, and 1 lets large groups grow.
Partition merge(const KnnGraph& graph, const Partition& pieces, Index count, double growth);

/// How badly a partition into `count` groups suits the graph: the mean share of a group's edges
/// that leave it, over the root of the effective number of groups, exp(entropy of their sizes).
///
/// The share alone would favour clumps of stray rows, and a measure of balance such as modularity
/// would cut a large cluster in two sooner than set a small one apart.
double normalised_cut(const KnnGraph& graph, const Partition& partition, Index count);

}  // namespace latent::neighbors
