#pragma once

#include "neighbors/partition.hpp"

namespace latent::neighbors {

/// Coarsens `start` to a partition of high modularity, by the Louvain method (Blondel and others,
/// 2008). A higher `resolution` gives more clusters. They are numbered by size.
Partition louvain(const Graph& graph, const Partition& start, double resolution, Random& random);

}  // namespace latent::neighbors
