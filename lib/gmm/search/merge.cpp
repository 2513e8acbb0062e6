#include "gmm/search/starts.hpp"

#include <set>

#include "math/eigen.hpp"
#include "math/linear_algebra.hpp"
#include "table/views.hpp"

namespace latent::gmm {
namespace {

using Pair = std::pair<Index, Index>;

constexpr double min_overlap = 1e-3;   // in rows
constexpr double max_log_ratio = 50;   // of a row's density after and before a merge
constexpr double min_ratio = 1e-6;     // so that no single row rules a merge out
constexpr double taylor_range = 0.03;  // within it, log(1 + x) ≈ x − x²/2 is enough

/// Pairs each unlabelled component with the one that overlaps it most, or else with the nearest.
std::vector<Pair> merge_candidates(const Mixture& mixture, const Scores& scores, Index classes) {
    const Matrix<double> overlap = cross_product(scores.probabilities);
    const auto closeness = [&](Index a, Index b) {
        double distance = 0;
        for (Index d = 0; d < mixture.dimensions(); ++d) {
            distance += std::pow(mixture.means(a, d) - mixture.means(b, d), 2) /
                        (mixture.variance(a, d) + mixture.variance(b, d));
        }
        return std::pair(overlap(a, b) > min_overlap ? overlap(a, b) / std::sqrt(overlap(b, b)) : 0,
                         -distance);
    };
    std::set<Pair> pairs;
    for (Index a = classes; a < mixture.components(); ++a) {
        Index best = a == 0 ? 1 : 0;
        auto closest = closeness(a, best);
        for (Index b = best + 1; b < mixture.components(); ++b) {
            if (const auto found = closeness(a, b); b != a && found > closest)
                std::tie(best, closest) = std::pair(b, found);
        }
        pairs.insert(std::minmax(a, best));
    }
    return {pairs.begin(), pairs.end()};
}

/// Merges component `b` of `source` into `a` by moment matching, as far as the model allows.
void merge_into(Mixture& mixture, Index a, const Mixture& source, Index b) {
    mixture.weights[a] += source.weights[b];
    const double fraction = source.weights[b] / mixture.weights[a];
    const Eigen::RowVectorXd delta = as_eigen(source.means.row(b)) - as_eigen(mixture.means.row(a));
    as_eigen(mixture.means.row(a)) += fraction * delta;
    auto covariance = as_eigen(mixture.covariances.row(a));
    covariance = (1 - fraction) * covariance + fraction * as_eigen(source.covariances.row(b));

    const CovarianceStructure structure = structure_of(mixture.model);
    if (structure.volume == Sharing::equal && structure.shape != Sharing::variable) return;
    const double between = fraction * (1 - fraction);
    if (mixture.has_matrices()) {
        as_eigen(mixture.matrix(a)) += (between * delta).transpose() * delta;
    } else if (structure.shape == Sharing::identity) {
        covariance.array() += between * delta.cwiseAbs2().mean();
    } else {
        covariance += between * delta.cwiseAbs2();
    }
}

/// The log-likelihood that is lost by merging each pair, with all else unchanged.
std::vector<double> merge_losses(const Subsample& sample, const Mixture& mixture,
                                 const Scores& scores, std::span<const Pair> pairs) {
    std::vector<Index> firsts;
    for (const Pair& pair : pairs) firsts.push_back(pair.first);
    Mixture joint = mixture.select(firsts);
    joint.noise.reset();
    for (Index p = 0; p < joint.components(); ++p) merge_into(joint, p, mixture, pairs[p].second);
    const Scores merged = sample.score(joint);

    std::vector<double> losses(pairs.size());
    for (Index i = 0; i < sample.size(); ++i) {
        const double ratio = std::exp(
            std::min(merged.log_likelihoods[i] - scores.log_likelihoods[i], max_log_ratio));
        for (Index p = 0; p < joint.components(); ++p) {
            const double change = ratio * merged.probabilities(i, p) -
                                  scores.probabilities(i, pairs[p].first) -
                                  scores.probabilities(i, pairs[p].second);
            losses[p] -= sample.weights[i] * (std::abs(change) < taylor_range
                                                  ? change - change * change / 2
                                                  : std::log(std::max(1 + change, min_ratio)));
        }
    }
    return losses;
}

}  // namespace

Mixture merge_components(const Subsample& sample, Mixture mixture, Index count) {
    while (count > 0) {
        const Scores scores = sample.score(mixture);
        const auto pairs = merge_candidates(mixture, scores, sample.problem.classes);
        const auto losses = merge_losses(sample, mixture, scores, pairs);
        auto order = first_indices(std::ssize(pairs));
        std::ranges::stable_sort(order, {}, [&](Index p) { return losses[p]; });
        std::set<Index> touched;
        std::vector<Index> removed;
        // A poor pair must not be merged just because the better ones share a component.
        for (Index rank = 0;
             rank < std::min(count + 1, std::ssize(order)) && std::ssize(removed) < count; ++rank) {
            const auto [a, b] = pairs[order[rank]];
            if (touched.contains(a) || touched.contains(b)) continue;
            touched.insert({a, b});
            merge_into(mixture, a, mixture, b);
            removed.push_back(b);
        }
        mixture = remove_components(mixture, removed);
        count -= std::ssize(removed);
    }
    return mixture;
}

Mixture remove_components(const Mixture& mixture, std::span<const Index> removed) {
    auto kept = first_indices(mixture.components());
    for (const Index k : removed) std::erase(kept, k);
    Mixture rest = mixture.select(kept);
    rest.normalise();
    return rest;
}

}  // namespace latent::gmm
