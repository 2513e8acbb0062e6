#pragma once

#include "base/progress.hpp"
#include "neighbors/partition.hpp"
#include "vade/init/knn_features.hpp"

/// The partition that initialises the mixture. Training refines it but seldom leaves it, so it
/// decides most of the result.
namespace latent::vade {

/// Well-separated Gaussian clusters if there are any, since in few dimensions a kNN graph is as
/// easily cut through a cluster as between two. Otherwise the consensus of many candidate
/// partitions, of the codes and of a UMAP embedding.
neighbors::Partition consensus_partition(const neighbors::KnnGraph& graph,
                                         const KnnFeatures& features, Index clusters, Index seed,
                                         Progress& progress);

}  // namespace latent::vade
