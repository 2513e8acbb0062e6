#pragma once

#include "neighbors/knn_graph.hpp"

/// Partitions of a kNN graph. The volume of a cluster is the total weight of its points' edges.
namespace latent::neighbors {

/// The cluster of each point, from 0.
using Partition = std::vector<Index>;

/// Up to the last cluster that is not empty.
std::vector<Index> cluster_sizes(const Partition& partition);

/// Largest first.
void renumber_by_size(Partition& partition);

/// A few sweeps in which each point takes its neighbours' weighted vote. No cluster is emptied.
void label_propagation(const KnnGraph& graph, Partition& partition);

/// Merges the clusters of `fine` until `clusters` are left, each time the pair with the greatest
///     weight between them · (a + b)^`exponent` / (a·b),
/// where a and b are their volumes. At 0 this is average linkage; −1 favours equal sizes, and 1
/// lets large clusters grow.
Partition agglomerate(const KnnGraph& graph, const Partition& fine, Index clusters,
                      double exponent);

/// A variant of the normalised cut (Shi and Malik, 2000); lower is better. The mean of cut / volume
/// is divided by the root of the effective number of clusters, exp(entropy of the volumes).
///
/// The plain cut would favour clumps of outliers, and modularity would sooner halve a large cluster
/// than set a small one apart.
double normalised_cut(const KnnGraph& graph, const Partition& partition, Index clusters);

}  // namespace latent::neighbors
