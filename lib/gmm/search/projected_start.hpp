#pragma once

#include "gmm/search/subsample.hpp"

namespace latent::gmm {

/// A partition of rows that are principal components, as k_means_partition() gives it. An even
/// `number` compares rows by angle, as suits embeddings, and an odd one by distance.
std::vector<Index> projected_partition(const Subsample& sample, Index clusters, Index number,
                                       Random& random);

}  // namespace latent::gmm
