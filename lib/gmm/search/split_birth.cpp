#include "gmm/search/point_set.hpp"
#include "gmm/search/starts.hpp"
#include "math/linear_algebra.hpp"
#include "math/stats/k_means.hpp"
#include "table/views.hpp"

namespace latent::gmm {
namespace {

constexpr double birth_probability = 0.35;  // a birth also replaces a split that fails
constexpr Index min_rows_to_split = 4;
constexpr double other_columns_scale = 1e-3;  // in a split along one column

class SplitOrBirth {
public:
    SplitOrBirth(const Subsample& sample, const Mixture& mixture, Random& random)
        : sample_(sample), parent_(mixture), random_(random), inertia_(mixture.components()) {
        const Scores scores = sample.score(mixture);
        clusters_.assign(scores.clusters.begin(), scores.clusters.end());
        members_ = group_by_cluster(first_indices(sample.size()), clusters_, mixture.components());
        outliers_ = first_indices(sample.size());
        const Index count = divide_up(sample.size(), 20);
        std::ranges::nth_element(outliers_, outliers_.begin() + count - 1, {},
                                 [&](Index i) { return std::pair(scores.gaussian_part[i], i); });
        outliers_.resize(count);
        std::ranges::sort(outliers_);

        const auto pooled = mean_row(mixture.covariances, mixture.weights);
        const Index stride = mixture.has_matrices() ? width() + 1 : 1;
        for (Index d = 0; d < width(); ++d) scales_.push_back(1 / std::sqrt(pooled[d * stride]));
        for (Index k = 0; k < mixture.components(); ++k) {
            if (std::ssize(members_[k]) < min_rows_to_split) continue;
            for (const Index i : members_[k])
                inertia_[k] += sample.weights[i] * distance(i, mixture.means.row(k));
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

    /// Squared, in pooled standard deviations.
    double distance(Index point, std::span<const double> to) const {
        double total = 0;
        for (Index d = 0; d < width(); ++d)
            total += std::pow((sample_.points(point, d) - to[d]) * scales_[d], 2);
        return total;
    }

    /// Fits component `k` to `members`, with the covariance of `source` as the prior.
    void estimate(Index k, std::span<const Index> members, Index source) {
        const PointSet points(sample_, members);
        result_.weights[k] = points.mass / sample_.problem.data.total_weight();
        std::ranges::copy(points.mean, result_.means.row(k).begin());
        const auto prior = parent_.covariances.row(source);
        std::ranges::copy(points.covariance(parent_.has_matrices(), prior),
                          result_.covariances.row(k).begin());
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
            const Index column = random_.below(width());
            for (Index d = 0; d < width(); ++d)
                metric.scales[d] *= d == column ? 1 : other_columns_scale;
        }
        const PointSet set(sample_, members_[source]);
        const Matrix<double> points = set.in_metric(metric, 2);
        KMeans halves(points, set.weights, 2);
        halves.seed_plus_plus(random_);
        halves.refine();
        auto parts = group_by_cluster(members_[source], halves.assignments(), 2);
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
        std::vector<std::pair<double, Index>> ranked(sample_.size());
        for (Index i = 0; i < sample_.size(); ++i)
            ranked[i] = {distance(i, sample_.points.row(centre)), i};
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
    std::vector<Index> outliers_;  // the least likely 5% of the rows
    std::vector<double> scales_;   // 1 over the pooled standard deviations
    std::vector<double> inertia_;  // the sum of squared distances; 0 if a split is ruled out
};

}  // namespace

Mixture add_components(const Subsample& sample, const Mixture& mixture, Index count,
                       Random& random) {
    return SplitOrBirth(sample, mixture, random).run(count);
}

}  // namespace latent::gmm
