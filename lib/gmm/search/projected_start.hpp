#pragma once

#include "gmm/search/subsample.hpp"

namespace latent::gmm {

/// The cluster of each row of principal components, or −1 if it was not needed. An even `number`
/// compares rows by angle, as suits embeddings, and an odd one by distance.
std::vector<Index> projected_partition(const Subsample& sample, Index clusters, Index number,
                                       Random& random);

}  // namespace latent::gmm
