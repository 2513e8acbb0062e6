#include "gmm/em/m_step.hpp"

#include <cassert>
#include <cmath>

#include "math/eigen.hpp"

namespace latent::gmm {
namespace {

constexpr double min_support = 0.01;     // in rows; a component with less is empty
constexpr double min_noise_mass = 1e-9;  // keeps the noise's log density finite

/// μ = centre + δ and Σ = Σ r·d·dᵀ / n − δ·δᵀ, with δ = Σ r·d / n. Since the centre is the previous
/// mean, δ is small and nothing cancels.
void estimate_gaussian(const EStepResult& expected, Index k, Mixture& mixture) {
    const SufficientStats& stats = expected.stats;
    const double mass = stats.mass[k];
    const Eigen::RowVectorXd shift = as_eigen(stats.sums.row(k)) / mass;
    as_eigen(mixture.means.row(k)) = as_eigen(expected.centres.row(k)) + shift;
    as_eigen(mixture.covariances.row(k)) = as_eigen(stats.squares.row(k)) / mass;
    if (mixture.has_matrices()) {
        auto covariance = as_eigen(mixture.matrix(k));
        covariance.noalias() -= shift.transpose() * shift;
        covariance.triangularView<Eigen::StrictlyUpper>() = covariance.transpose();
    } else {
        as_eigen(mixture.covariances.row(k)) -= shift.cwiseAbs2();
    }
}

/// With no mean to move, two copies of a component part at the level that has nearest half its
/// rows.
void split_levels(Index empty, Index donor, Categories& counts) {
    constexpr double odds = 3;
    Index chosen = 0;
    double widest = 0;
    for (Index c = 0; c < counts.columns(); ++c) {
        const auto own = counts.of(donor, c);
        const double observed = as_eigen(own).sum();
        for (Index l = 0; l < counts.levels[c]; ++l) {
            const double spread = own[l] * (observed - own[l]);
            if (spread > widest)
                std::tie(chosen, widest) = std::pair(counts.offsets[c] + l, spread);
        }
    }
    counts.probabilities(empty, chosen) *= odds;
    counts.probabilities(donor, chosen) /= odds;
}

/// Splits the heaviest component, along the column that is farthest above the floor.
void reseed(Index empty, const VarianceFloor& floor, Mixture& mixture) {
    constexpr double collapsed_discount = 1e-6;  // one wholly at the floor is the last resort
    const auto ratio = [&](Index k, Index d) { return mixture.variance(k, d) / floor.minimum[d]; };
    Index donor = 0;
    Index column = 0;
    double best_score = 0;
    for (Index k = 0; k < mixture.components(); ++k) {
        Index widest = 0;
        for (Index d = 1; d < mixture.dimensions(); ++d)
            widest = ratio(k, d) > ratio(k, widest) ? d : widest;
        const bool wide = mixture.dimensions() == 0 || ratio(k, widest) > 1;
        const double score = mixture.weights[k] * (wide ? 1 : collapsed_discount);
        if (score > best_score) std::tie(donor, column, best_score) = std::tuple(k, widest, score);
    }
    if (best_score == 0) throw NumericalError("the noise has taken every row");

    mixture.weights[empty] = mixture.weights[donor] /= 2;
    Matrix<double>& counts = mixture.categories.probabilities;
    std::ranges::copy(counts.row(donor), counts.row(empty).begin());
    if (mixture.dimensions() == 0) return split_levels(empty, donor, mixture.categories);
    std::ranges::copy(mixture.covariances.row(donor), mixture.covariances.row(empty).begin());
    const double variance = std::max(mixture.variance(donor, column), floor.minimum[column]);
    for (Index d = 0; d < mixture.dimensions(); ++d) {
        const double covariance = d == column              ? variance
                                  : mixture.has_matrices() ? mixture.matrix(donor)(column, d)
                                                           : 0;
        mixture.means(empty, d) = mixture.means(donor, d) + covariance / std::sqrt(variance) / 2;
        mixture.means(donor, d) -= covariance / std::sqrt(variance) / 2;
    }
}

}  // namespace

ConstrainedMixture m_step(const EStepResult& expected, const Mixture& previous,
                          const VarianceFloor& floor, Type arithmetic,
                          const std::optional<Prior>& prior) {
    const SufficientStats& stats = expected.stats;
    assert(stats.sums.rows() == previous.components());
    Mixture mixture(previous.model, previous.components(), previous.dimensions(),
                    previous.categories.levels);
    mixture.categories.probabilities = stats.counts;
    mixture.noise = previous.noise;
    if (mixture.noise) mixture.noise->weight = std::max(stats.noise_mass, min_noise_mass);
    for_each_component(mixture, [&](Index k) {
        mixture.weights[k] = stats.support[k] < min_support ? 0 : stats.mass[k];
        if (mixture.weights[k] > 0) estimate_gaussian(expected, k, mixture);
    });
    if (prior) prior->shrink(mixture);
    const Index empty = std::ranges::count(mixture.weights, 0);
    for (Index k = 0; k < mixture.components(); ++k) {
        if (mixture.weights[k] == 0) reseed(k, floor, mixture);
    }
    auto result = project_to_constraints(std::move(mixture), previous, floor, arithmetic);
    result.reseeded = empty;
    return result;
}

}  // namespace latent::gmm
