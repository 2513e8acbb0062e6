#pragma once

#include <optional>

#include "gmm/model/mixture.hpp"
#include "neighbors/partition.hpp"

/// Partitions from Gaussian mixtures.
namespace latent::vade {

/// Each point's component in a mixture that is fitted to them.
neighbors::Partition mixture_partition(const Matrix<float>& points, Index components,
                                       gmm::Covariance covariance, Index seed);

/// The distance between the two closest clusters along Fisher's discriminant, in their mean
/// standard deviation along it. 0 for a single cluster, or if one has under ten points.
double separation(MatrixView<const float> points, const neighbors::Partition& partition,
                  Index clusters);

/// The halves of one Gaussian are 2.7 apart, and pieces of a curved cluster reach about 5.
constexpr double clear_separation = 6;

struct WellSeparated {
    void serialize(auto& archive) { archive(partition, separation); }

    neighbors::Partition partition;
    double separation = 0;
};

/// A mixture's clusters, if they are clearly separated, or are so nearly Gaussian that twice as
/// many components gain nothing. The columns of `pca` are in order of falling variance.
std::optional<WellSeparated> well_separated_clusters(const Matrix<float>& pca, Index clusters,
                                                     Index seed);

}  // namespace latent::vade
