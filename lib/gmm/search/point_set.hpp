#pragma once

#include "gmm/search/subsample.hpp"

namespace latent::gmm {

/// A metric for k-means: each column is scaled, and the result perhaps whitened. For a wide table,
/// a projection on the leading principal axes replaces whitening, which would amplify noise.
struct Metric {
    std::vector<double> scales;
    bool whitened = false;
};

/// Some weighted points of a subsample, from which a start or a move makes a component.
struct PointSet {
    PointSet(const Subsample& sample, std::span<const Index> members);

    /// The points as input to k-means with that many clusters.  [D×N]
    Matrix<double> in_metric(const Metric& metric, Index clusters) const;
    /// As a row of Mixture::covariances, shrunk towards `prior` or else towards its own diagonal.
    std::vector<double> covariance(bool matrices, std::span<const double> prior = {}) const;

    std::vector<double> weights;
    double mass;
    std::vector<double> mean;
    Matrix<double> offsets;  ///< from the mean  [N×D]
};

/// The `members` of each of `count` clusters. Those assigned to −1 are left out.
std::vector<std::vector<Index>> group_by_cluster(std::span<const Index> members,
                                                 std::span<const Index> assignments, Index count);

}  // namespace latent::gmm
