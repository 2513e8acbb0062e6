#pragma once

#include "base/progress.hpp"
#include "neighbors/partition.hpp"
#include "vade/init/knn_features.hpp"

/// The partition from which the mixture starts. Training refines it but seldom leaves it, so it
/// decides most of the result.
namespace latent::vade {

/// Plain clusters if there are any, since in few dimensions a graph is as easily cut through a
/// cluster as between two. Otherwise it makes many partitions, of the codes and of the graph's
/// layout, and takes the one that agrees best with those that leak least.
neighbors::Partition consensus_partition(const neighbors::KnnGraph& graph,
                                         const KnnFeatures& features, Index clusters, Index seed,
                                         Progress& progress);

}  // namespace latent::vade
