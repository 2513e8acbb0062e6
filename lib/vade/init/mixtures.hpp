#pragma once

#include "gmm/model/mixture.hpp"
#include "neighbors/partition.hpp"

/// Partitions that Gaussian mixtures make.
namespace latent::vade {

/// Each point's component in a mixture that is fitted to them.
neighbors::Partition mixture_partition(const Matrix<float>& points, Index components,
                                       gmm::Covariance covariance, Index seed);

/// The distance between the two closest clusters, along the line that best tells them apart
/// (Fisher's), in the mean of their deviations along it. 0 for a lone cluster, or if one has under
/// ten points.
double separation(MatrixView<const float> points, const neighbors::Partition& partition,
                  Index clusters);

/// The halves of one Gaussian are 2.7 apart, and pieces of a curved cluster reach about 5.
constexpr double far_apart = 6;

struct WellSeparated {
    void serialize(auto& archive) { archive(partition, separation); }

    neighbors::Partition partition;
    double separation = 0;
};

/// A mixture's clusters, if they are plain: all far apart, or so well described by Gaussians
/// that twice as many gain nothing. The principal `components` come greatest first.
std::optional<WellSeparated> well_separated_clusters(const Matrix<float>& components,
                                                     Index clusters, Index seed);

}  // namespace latent::vade
