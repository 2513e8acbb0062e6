#pragma once

#include "neighbors/partition.hpp"

namespace latent::neighbors {

/// Merges the nodes of a quotient graph until `clusters` are left, each time the pair with the
/// greatest
///     weight between them · (a + b)^`exponent` / (a·b),
/// where a and b are their volumes. At 0 this is average linkage; a higher one lets large
/// clusters grow. Once no edge is left, the two smallest clusters are merged.
Partition agglomerate(const Graph& quotient, Index clusters, double exponent);

}  // namespace latent::neighbors
