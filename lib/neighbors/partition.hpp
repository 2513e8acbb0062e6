#pragma once

#include "neighbors/knn_graph.hpp"

/// Partitions of a graph. The volume of a cluster is the total weight of its nodes' edges.
namespace latent::neighbors {

/// The cluster of each node, from 0.
using Partition = std::vector<Index>;

inline Index cluster_count(const Partition& partition) {
    return std::ranges::max(partition) + 1;
}

/// Up to the last cluster that is not empty.
std::vector<Index> cluster_sizes(const Partition& partition);

/// How many clusters are not empty.
Index occupied_clusters(const Partition& partition);

/// Largest first.
void renumber_by_size(Partition& partition);

/// The quotient graph, with a node for each cluster. The edges within a cluster become a loop.
Graph contracted(const Graph& graph, const Partition& partition);

/// The normalised cut (Shi and Malik, 2000): the mean over the clusters of cut / volume. It takes
/// the quotient of a graph that has that many `nodes`.
double normalised_cut(const Graph& quotient, Index nodes);

}  // namespace latent::neighbors
