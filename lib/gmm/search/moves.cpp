#include "gmm/search/starts.hpp"

#include <set>

#include "math/eigen.hpp"
#include "math/linear_algebra.hpp"
#include "math/stats/distances.hpp"
#include "math/stats/k_means.hpp"
#include "table/views.hpp"

namespace latent::gmm {
namespace {

using Pair = std::pair<Index, Index>;

constexpr double birth_probability = 0.35;   // a birth also replaces a split that fails
constexpr Index rows_per_outlier_seed = 20;  // half of the births are at such unlikely rows
constexpr Index min_rows_to_split = 4;
constexpr double other_columns_scale = 1e-3;  // in a split along one column
constexpr double max_log_ratio = 50;          // of a row's density after and before a merge
constexpr double min_ratio = 1e-6;            // so that no single row rules a merge out
constexpr double taylor_range = 0.03;         // within it, log(1 + x) ≈ x − x²/2 is enough

class SplitOrBirth {
public:
    SplitOrBirth(const Subsample& sample, const Mixture& mixture, Random& random)
        : sample_(sample), parent_(mixture), random_(random), inertia_(mixture.components()) {
        const Scores scores = sample.score(mixture, ScoreDetail::clusters);
        clusters_.assign(scores.clusters.begin(), scores.clusters.end());
        members_ = group_by_cluster(clusters_, mixture.components());
        outliers_ = first_indices(sample.size());
        const Index count = divide_up(sample.size(), rows_per_outlier_seed);
        std::ranges::nth_element(outliers_, outliers_.begin() + count - 1, {},
                                 [&](Index i) { return std::pair(scores.gaussian_part[i], i); });
        outliers_.resize(count);
        std::ranges::sort(outliers_);

        const auto pooled = mean_row(mixture.covariances, mixture.weights);
        for (Index d = 0; d < width(); ++d)
            scales_.push_back(1 / std::sqrt(pooled[mixture.diagonal(d)]));
        for (Index k = 0; k < mixture.components(); ++k) {
            if (std::ssize(members_[k]) < min_rows_to_split) continue;
            for (const Index i : members_[k])
                inertia_[k] +=
                    sample.weights[i] *
                    distance(i, mixture.means.row(k), mixture.categories.probabilities.row(k));
        }
    }

    Mixture run(Index count) {
        auto order = first_indices(parent_.components());
        order.resize(order.size() + count);
        result_ = parent_.select(order);
        for (Index k = parent_.components(); k < result_.components(); ++k) {
            if (random_.uniform() < birth_probability || !split(k)) birth(k);
        }
        result_.normalise();
        return result_;
    }

private:
    Index width() const { return parent_.dimensions(); }

    /// Squared, in pooled standard deviations; and the expected number of codes that differ.
    double distance(Index point, std::span<const double> to,
                    std::span<const double> probabilities) const {
        double total = scaled_distance(sample_.points.row(point), to, scales_);
        for (Index c = 0; c < sample_.codes.columns(); ++c) {
            const Index level = parent_.categories.position(c, sample_.codes(point, c));
            if (level >= 0) total += 1 - probabilities[level];
        }
        return total;
    }

    /// Fits component `k` to `members`, with the covariance of `source` as the prior.
    void estimate(Index k, std::span<const Index> members, Index source) {
        const PointSet points(sample_, members);
        result_.weights[k] = points.mass / sample_.problem.data.total_weight();
        std::ranges::copy(points.mean, result_.means.row(k).begin());
        std::ranges::copy(points.probabilities(), result_.categories.probabilities.row(k).begin());
        const auto covariance = result_.covariances.row(k);
        std::ranges::fill(covariance, 0);
        points.add_scatter(parent_.has_matrices(), covariance);
        scatter_to_covariance(parent_, covariance, points.mass, std::ssize(members),
                              parent_.covariances.row(source));
    }

    /// A component that covers two clusters usually has the largest inertia, in total or per row.
    /// Not always, so a third of the time one is drawn in proportion to it.
    Index component_to_split() {
        const Index rule = random_.below(3);
        if (rule == 0) return random_.weighted(inertia_);
        return std::ranges::max(first_indices(parent_.components()), {}, [&](Index k) {
            return rule == 1 ? inertia_[k] : inertia_[k] / parent_.weights[k];
        });
    }

    /// The split move: 2-means on whitened columns, on one column, or on standardised columns.
    bool split(Index k) {
        const Index source = component_to_split();
        if (std::exchange(inertia_[source], 0) == 0) return false;
        const Index rule = random_.below(4);
        Metric metric{scales_, rule == 0};
        if (rule == 1) {
            const Index column = random_.below(parent_.width());
            for (Index d = 0; d < width(); ++d)
                metric.scales[d] *= d == column ? 1 : other_columns_scale;
            for (Index j = width(); j < parent_.width(); ++j)
                metric.indicator_scales.push_back(j == column ? 1 : other_columns_scale);
        }
        const PointSet set(sample_, members_[source]);
        const Matrix<double> points = set.in_metric(metric, 2);
        KMeans halves(points, set.weights, 2);
        halves.seed_plus_plus(random_);
        halves.refine();
        auto parts = group_by_cluster(halves.assignments(), 2);
        for (auto& part : parts) part = take(members_[source], part);
        if (parts[0].empty() || parts[1].empty()) return false;
        const auto labelled = [&](const auto& part) {
            return std::ranges::count(take(sample_.labels, part), source);
        };
        if (labelled(parts[1]) > labelled(parts[0])) std::swap(parts[0], parts[1]);
        estimate(source, parts[0], source);
        estimate(k, parts[1], source);
        return true;
    }

    /// The birth move: a component on the nearest neighbours of a row, which half the time is an
    /// outlier. Their number is log-uniform, from a few to the size of an average component.
    void birth(Index k) {
        const Index centre = random_.uniform() < 0.5
                                 ? outliers_[random_.below(std::ssize(outliers_))]
                                 : random_.weighted(sample_.weights);
        const auto most =
            static_cast<double>(sample_.size()) / static_cast<double>(result_.components());
        const double fewest =
            std::min(most, parent_.has_matrices() ? 2 * static_cast<double>(width()) + 8 : 10);
        const auto count =
            std::max<Index>(1, std::lround(fewest * std::pow(most / fewest, random_.uniform())));
        std::vector<double> indicators(parent_.categories.total_levels());
        sample_.add_indicators(centre, 1, indicators);
        std::vector<std::pair<double, Index>> ranked(sample_.size());
        for (Index i = 0; i < sample_.size(); ++i)
            ranked[i] = {distance(i, sample_.points.row(centre), indicators), i};
        std::ranges::nth_element(ranked, ranked.begin() + count - 1);
        std::vector<Index> nearest(count);
        for (Index i = 0; i < count; ++i) nearest[i] = ranked[i].second;
        estimate(k, nearest, std::max<Index>(clusters_[centre], 0));
    }

    const Subsample& sample_;
    const Mixture& parent_;
    Random& random_;
    Mixture result_;
    std::vector<Index> clusters_;
    std::vector<std::vector<Index>> members_;
    std::vector<Index> outliers_;  // the least likely rows
    std::vector<double> scales_;   // 1 over the pooled standard deviations
    std::vector<double> inertia_;  // the sum of squared distances; 0 if a split is ruled out
};

/// Pairs each unlabelled component with the nearest one.
std::vector<Pair> merge_candidates(const Mixture& mixture, Index classes) {
    const auto distance = [&](Index a, Index b) {
        const auto probabilities = as_eigen(mixture.categories.probabilities);
        double total = (probabilities.row(a) - probabilities.row(b)).squaredNorm();
        for (Index d = 0; d < mixture.dimensions(); ++d) {
            total += std::pow(mixture.means(a, d) - mixture.means(b, d), 2) /
                     (mixture.variance(a, d) + mixture.variance(b, d));
        }
        return total;
    };
    std::set<Pair> pairs;
    for (Index a = classes; a < mixture.components(); ++a) {
        auto others = first_indices(mixture.components());
        std::erase(others, a);
        const Index nearest = std::ranges::min(others, {}, [&](Index b) { return distance(a, b); });
        pairs.insert(std::minmax(a, nearest));
    }
    return {pairs.begin(), pairs.end()};
}

/// Merges component `b` of `source` into `a` by moment matching, as far as the model allows.
void merge_into(Mixture& mixture, Index a, const Mixture& source, Index b) {
    mixture.weights[a] += source.weights[b];
    const double fraction = source.weights[b] / mixture.weights[a];
    auto probabilities = as_eigen(mixture.categories.probabilities.row(a));
    probabilities += fraction * (as_eigen(source.categories.probabilities.row(b)) - probabilities);
    if (mixture.dimensions() == 0) return;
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
    const Scores merged = sample.score(joint, ScoreDetail::probabilities);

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

Mixture add_components(const Subsample& sample, const Mixture& mixture, Index count,
                       Random& random) {
    return SplitOrBirth(sample, mixture, random).run(count);
}

Mixture merge_components(const Subsample& sample, Mixture mixture, Index count) {
    while (count > 0) {
        const Scores scores = sample.score(mixture, ScoreDetail::probabilities);
        const auto pairs = merge_candidates(mixture, sample.problem.classes);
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
