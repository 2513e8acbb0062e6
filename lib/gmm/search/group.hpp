#pragma once

#include "gmm/search/subsample.hpp"

/// Groups of a sample's points, from which starts and moves make components.
namespace latent::gmm {

/// A way of measuring distances: each column times its own scale, and then perhaps whitened. In
/// many columns only the principal axes are kept for that, as the rest would drown them in noise.
struct Metric {
    std::vector<double> scales;
    bool whitened = false;
};

struct Group {
    Group(const Sample& sample, std::span<const Index> members);

    /// Its points as k-means takes them, for that many clusters.  [D×N]
    Matrix<double> in(const Metric& metric, Index clusters) const;
    /// As a row of a mixture's covariances, drawn towards `prior` as if that had a few rows.
    /// Without a prior it is drawn towards its own diagonal.
    std::vector<double> covariance(bool matrices, std::span<const double> prior = {}) const;

    std::vector<double> weights;
    double mass;
    std::vector<double> mean;
    Matrix<double> offsets;  ///< from the mean  [N×D]
};

/// The `members` that have each owner.
std::vector<std::vector<Index>> by_owner(std::span<const Index> members,
                                         std::span<const Index> owners, Index count);

}  // namespace latent::gmm
