#include "gmm/search/starts.hpp"

#include <array>
#include <numbers>

#include "gmm/search/point_set.hpp"
#include "math/eigen.hpp"
#include "math/stats/k_means.hpp"
#include "table/views.hpp"

namespace latent::gmm {
namespace {

/// How far a column is from Gaussian: a Gaussian's entropy minus that of its histogram.
double negentropy(const Subsample& sample, Index column) {
    constexpr double bins_per_deviation = 3;
    std::array<double, 32> counts{};
    const ColumnSummary& summary = sample.problem.columns[column];
    const double scale = bins_per_deviation / summary.deviation;
    double total = 0;
    for (Index i = 0; i < sample.size(); ++i) {
        const double bin = (sample.points(i, column) - summary.mean) * scale + 16;
        counts[static_cast<std::size_t>(std::clamp(bin, 0.0, 31.0))] += sample.weights[i];
        total += sample.weights[i];
    }
    double result =
        std::log(bins_per_deviation * std::sqrt(2 * std::numbers::pi * std::numbers::e));
    for (const double count : counts)
        result += count > 0 ? count / total * std::log(count / total) : 0;
    return result;
}

/// Varied starts take these in turn. All but the last run k-means++ in that metric.
enum class StartKind { standardised, whitened, negentropy_weighted, random_rows };

constexpr double min_negentropy = 1e-3;  // so that no column is ignored

Metric metric_of(const Subsample& sample, StartKind kind, Covariance model) {
    Metric metric{{}, kind == StartKind::whitened};
    for (Index d = 0; d < sample.points.columns(); ++d) {
        const double weight = kind == StartKind::negentropy_weighted
                                  ? std::max(negentropy(sample, d), min_negentropy)
                                  : 1;
        metric.scales.push_back(std::sqrt(weight) / sample.problem.columns[d].deviation);
    }
    // A spherical model takes the columns' units as they are, and so does its start.
    if (structure_of(model).shape == Sharing::identity)
        std::ranges::fill(metric.scales, std::ranges::min(metric.scales));
    return metric;
}

/// A few thousand points are enough for k-means, but all labelled rows are included.
std::vector<Index> k_means_points(const Subsample& sample, Index components, Random& random) {
    const double fraction = static_cast<double>(std::max<Index>(2000, 60 * components)) /
                            static_cast<double>(sample.size());
    std::vector<Index> chosen;
    for (Index i = 0; i < sample.size(); ++i) {
        if (fraction >= 1 || sample.labels[i] >= 0 || random.uniform() < fraction)
            chosen.push_back(i);
    }
    return chosen;
}

}  // namespace

Mixture make_start(const Subsample& sample, const ModelSpec& spec, Init init, Index number,
                   Random random) {
    const auto [model, components] = spec;
    const StartKind kind = init == Init::random              ? StartKind::random_rows
                           : init == Init::k_means_plus_plus ? StartKind::standardised
                                                             : static_cast<StartKind>(number % 4);
    const auto members = k_means_points(sample, components, random);
    PointSet all(sample, members);
    const Matrix<double> points = all.in_metric(metric_of(sample, kind, model), components);
    KMeans clusters(points, all.weights, components);
    clusters.seed_from_labels(take(sample.labels, members), sample.problem.classes);
    if (kind == StartKind::random_rows) {
        clusters.seed_uniformly(random);
    } else {
        clusters.seed_plus_plus(random);
        if (sample.problem.classes == 0) clusters.refine();
    }

    Mixture start(model, components, sample.points.columns());
    const auto groups =
        group_by_cluster(first_indices(points.columns()), clusters.assignments(), components);
    for (Index k = 0; k < components; ++k) {
        const auto own =
            groups[k].empty() ? std::vector{random.below(sample.size())} : take(members, groups[k]);
        const PointSet group(sample, own);
        start.weights[k] = group.mass / all.mass;
        std::ranges::copy(group.mean, start.means.row(k).begin());
        for (Index i = 0; i < std::ssize(groups[k]); ++i)
            std::ranges::copy(group.offsets.row(i), all.offsets.row(groups[k][i]).begin());
    }
    // All components start with the pooled covariance, so none starts singular on a few rows.
    auto pooled = as_eigen(start.covariances.row(0));
    pooled = as_eigen(all.covariance(start.has_matrices()));
    if (structure_of(model).shape == Sharing::identity) pooled.fill(pooled.mean());
    raise_to_floor(start, 0, sample.problem.floor, Type::float64);
    as_eigen(start.covariances).rowwise() = pooled;
    if (sample.problem.noise) start.noise = sample.problem.initial_noise();
    start.normalise();
    return start;
}

}  // namespace latent::gmm
