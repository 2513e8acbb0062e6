#pragma once

#include "base/progress.hpp"
#include "gmm/mixture.hpp"
#include "neighbors/partition.hpp"

/// The partition from which the mixture starts. Training refines it but seldom leaves it, so it
/// decides most of the result.
namespace latent::vade {

/// Each point's component in a mixture that is fitted to them.
neighbors::Partition mixture_partition(const Matrix<float>& points, Index components,
                                       gmm::Covariance covariance, Index seed);

/// Makes many partitions, of the codes and of the graph's layout, and takes the one that agrees
/// best with those that leak least.
neighbors::Partition choose_start(const neighbors::Graph& graph, const Matrix<float>& points,
                                  const Matrix<float>& codes, Index clusters, Index seed,
                                  Progress& progress);

}  // namespace latent::vade
