#pragma once

#include "gmm/search/subsample.hpp"

/// Starts for EM: from k-means, or by a move from a fitted mixture.
namespace latent::gmm {

/// A metric for k-means: each column is scaled, and the result perhaps whitened. For a wide table,
/// a projection on the leading principal axes replaces whitening, which would amplify noise.
struct Metric {
    std::vector<double> scales;
    bool whitened = false;
    std::vector<double> indicator_scales{};  ///< for each categorical column; all 1 if empty
};

/// Some weighted points of a subsample, from which a start or a move makes a component.
struct PointSet {
    PointSet(const Subsample& sample, std::span<const Index> members);

    /// The points as input to k-means with that many clusters: the Gaussian columns, and then
    /// the one-hot indicators of the categorical ones.  [columns × N]
    Matrix<double> in_metric(const Metric& metric, Index clusters) const;
    /// Adds the weighted squares of the offsets from the mean to a row of Mixture::covariances.
    void add_scatter(bool matrices, std::span<double> scatter) const;
    /// As a row of Categories::probabilities, shrunk a little towards the overall frequencies.
    std::vector<double> probabilities() const;

    const Subsample& source;
    std::vector<Index> rows;  ///< of the source
    std::vector<double> weights;
    double mass;
    std::vector<double> mean;
};

/// Turns the scatter of `rows` rows into a row of Mixture::covariances, shrunk towards `prior` or
/// else towards its own diagonal.
void scatter_to_covariance(const Mixture& mixture, std::span<double> scatter, double mass,
                           Index rows, std::span<const double> prior = {});

/// The positions of the points in each of `count` clusters. Those assigned to −1 are left out.
std::vector<std::vector<Index>> group_by_cluster(std::span<const Index> assignments, Index count);

enum class Init { varied, k_means_plus_plus, random };

inline Strings names(Init /*tag*/) {
    return {"varied", "k-means++", "random"};
}

/// A mixture with a component for each cluster of the sample's rows (−1: none), and their pooled
/// covariance in all. The component of an empty cluster lies on a random row.
Mixture start_from_partition(const Subsample& sample, const ModelSpec& spec,
                             std::span<const Index> assignments, Random& random);

/// The initial mixture for EM, from a partition by k-means. Varied starts cycle through several
/// metrics by their `number`, since each misleads on different tables.
Mixture make_start(const Subsample& sample, const ModelSpec& spec, Init init, Index number,
                   Random random);

/// Appends `count` components, each by a split move or a birth move.
Mixture add_components(const Subsample& sample, const Mixture& mixture, Index count,
                       Random& random);

/// The merge move: merges the `count` pairs that lose the least likelihood, but never two classes.
Mixture merge_components(const Subsample& sample, Mixture mixture, Index count);

Mixture remove_components(const Mixture& mixture, std::span<const Index> removed);

}  // namespace latent::gmm
