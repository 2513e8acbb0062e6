#pragma once

#include <optional>
#include <vector>

#include "gmm/search/subsample.hpp"

namespace latent::gmm {

/// The cluster of each component, numbered from 0 in order of their first components. Components
/// that no valley separates form one cluster, and a handful of outlying rows joins its neighbour.
/// If `clusters` is given, the same hierarchy is cut at that many, or at as near a number as the
/// components allow. Those of two known classes never merge, so class k is cluster k. The
/// sample should hold rows of every component, as importance_subsample() does.
std::vector<Index> cluster_components(const Subsample& sample, const Mixture& mixture,
                                      std::optional<Index> clusters = {});

}  // namespace latent::gmm
