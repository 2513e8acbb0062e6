#include "gmm/search/starts.hpp"

#include <array>
#include <numbers>
#include <numeric>

#include "gmm/search/projected_start.hpp"
#include "math/eigen.hpp"
#include "math/linear_algebra.hpp"
#include "math/product/matmul.hpp"
#include "math/stats/k_means.hpp"
#include "math/stats/pca.hpp"
#include "parallel/parallel_for.hpp"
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

Metric metric_of(const Subsample& sample, StartKind kind) {
    Metric metric{{}, kind == StartKind::whitened};
    for (Index d = 0; d < sample.points.columns(); ++d) {
        const double weight = kind == StartKind::negentropy_weighted
                                  ? std::max(negentropy(sample, d), min_negentropy)
                                  : 1;
        metric.scales.push_back(std::sqrt(weight) / sample.problem.columns[d].deviation);
    }
    return metric;
}

/// A few thousand points are enough for k-means, but all labelled rows are included.
std::vector<Index> k_means_points(const Subsample& sample, Index components, Random& random) {
    constexpr Index min_points = 2000;
    constexpr Index points_per_centre = 60;
    const double fraction =
        static_cast<double>(std::max(min_points, points_per_centre * components)) /
        static_cast<double>(sample.size());
    std::vector<Index> chosen;
    for (Index i = 0; i < sample.size(); ++i) {
        if (fraction >= 1 || sample.labels[i] >= 0 || random.uniform() < fraction)
            chosen.push_back(i);
    }
    return chosen;
}

/// The offsets of the Gaussian columns from their mean, in a metric.  [columns × N]
Matrix<double> gaussian_points(const PointSet& set, const Metric& metric, Index clusters) {
    constexpr Index max_whitened_width = 50;
    constexpr double jitter = 1e-6;
    const Index width = std::ssize(set.mean);
    const Index count = std::ssize(set.rows);
    const auto value = [&](Index i, Index d) {
        return (set.source.points(set.rows[i], d) - set.mean[d]) * metric.scales[d];
    };
    if (metric.whitened && width > max_whitened_width) {
        Matrix<float> rows(count, width);
        for (Index i = 0; i < count; ++i) {
            for (Index d = 0; d < width; ++d) rows(i, d) = static_cast<float>(value(i, d));
        }
        Matrix<float> scores(std::min(clusters + 1, width), rows.rows());
        // On one thread, since the bits of these products depend on the number of threads.
        run_as_task([&] {
            const Matrix<float> axes = principal_axes(rows, scores.rows(), 5);
            multiply(axes, transposed(Factor(rows.view())), scores, Precision::float32);
        });
        return copy_of<double>(scores.view());
    }
    constexpr Index band = 16;  // columns whose rows of the result stay in the cache
    Matrix<double> points(width, count);
    for (Index first = 0; first < width; first += band) {
        for (Index i = 0; i < count; ++i) {
            for (Index d = first; d < std::min(first + band, width); ++d)
                points(d, i) = value(i, d);
        }
    }
    if (!metric.whitened || width == 0) return points;
    Matrix<double> whitening = product(points, points, Transpose::right);
    as_eigen(whitening).diagonal() *= 1 + jitter;
    if (!cholesky(whitening)) return points;
    invert_lower(whitening);
    return product(whitening, points);
}

/// The cluster of each of the sample's rows, or −1 for those that k-means did not need.
std::vector<Index> k_means_partition(const Subsample& sample, Index components, Init init,
                                     Index number, Random& random) {
    const StartKind kind = init == Init::random              ? StartKind::random_rows
                           : init == Init::k_means_plus_plus ? StartKind::standardised
                                                             : static_cast<StartKind>(number % 4);
    const auto members = k_means_points(sample, components, random);
    const PointSet all(sample, members);
    const Matrix<double> points = all.in_metric(metric_of(sample, kind), components);
    KMeans clusters(points, all.weights, components);
    clusters.seed_from_labels(take(sample.labels, members), sample.problem.classes);
    if (kind == StartKind::random_rows) {
        clusters.seed_uniformly(random);
    } else {
        clusters.seed_plus_plus(random);
        if (sample.problem.classes == 0) clusters.refine();
    }
    std::vector<Index> assignments(sample.size(), -1);
    for (Index i = 0; i < std::ssize(members); ++i)
        assignments[members[i]] = clusters.assignments()[i];
    return assignments;
}

}  // namespace

PointSet::PointSet(const Subsample& sample, std::span<const Index> members)
    : source(sample),
      rows(members.begin(), members.end()),
      weights(take(sample.weights, members)),
      mass(std::reduce(weights.begin(), weights.end())),
      mean(sample.points.columns()) {
    for (Index i = 0; i < std::ssize(rows); ++i)
        add_scaled(mean, weights[i] / mass, sample.points.row(rows[i]));
}

Matrix<double> PointSet::in_metric(const Metric& metric, Index clusters) const {
    Matrix<double> gaussian = gaussian_points(*this, metric, clusters);
    const Categories& categories = source.frequencies;
    if (categories.empty()) return gaussian;
    // Whitening leaves a sum of squares of 1, where the indicators are meant for a variance of 1.
    if (metric.whitened && !gaussian.values().empty())
        as_eigen(gaussian) *=
            std::sqrt(gaussian.values().size()) / std::max(as_eigen(gaussian).norm(), 1.0);
    Matrix<double> points(gaussian.rows() + categories.total_levels(), std::ssize(rows));
    auto all = as_eigen(points);
    all.topRows(gaussian.rows()) = as_eigen(gaussian);
    std::vector<double> indicators;
    for (Index i = 0; i < points.columns(); ++i) {
        indicators.assign(categories.total_levels(), 0);
        source.add_indicators(rows[i], 1, indicators);
        all.col(i).tail(categories.total_levels()) = as_eigen(indicators).transpose();
    }
    for (Index c = 0; c < std::ssize(metric.indicator_scales); ++c)
        all.middleRows(gaussian.rows() + categories.offsets[c], categories.levels[c]) *=
            metric.indicator_scales[c];
    return points;
}

std::vector<double> PointSet::probabilities() const {
    const double shrinkage = 1 / (1 + static_cast<double>(rows.size()));  // as if by one more row
    std::vector<double> result(source.frequencies.total_levels());
    add_scaled(result, shrinkage, source.frequencies.probabilities.row(0));
    for (Index i = 0; i < std::ssize(rows); ++i)
        source.add_indicators(rows[i], (1 - shrinkage) * weights[i] / mass, result);
    return result;
}

void PointSet::add_scatter(bool matrices, std::span<double> scatter) const {
    Matrix<double> scaled(matrices ? std::ssize(rows) : 0, std::ssize(mean));
    for (Index i = 0; i < std::ssize(rows); ++i) {
        const auto offset = as_eigen(source.points.row(rows[i])) - as_eigen(mean);
        if (matrices) {
            as_eigen(scaled.row(i)) = std::sqrt(weights[i]) * offset;
        } else {
            as_eigen(scatter) += weights[i] * offset.cwiseAbs2();
        }
    }
    if (matrices) add_scaled(scatter, 1, cross_product(scaled).values());
}

void scatter_to_covariance(const Mixture& mixture, std::span<double> scatter, double mass,
                           Index rows, std::span<const double> prior) {
    const bool matrices = mixture.has_matrices();
    const Index width = mixture.dimensions();
    const auto prior_rows = static_cast<double>(matrices ? width : 1);
    const double shrinkage = prior_rows / (prior_rows + static_cast<double>(rows));
    for (Index i = 0; i < std::ssize(scatter); ++i) {
        const double own = scatter[i] / mass;
        const bool diagonal = !matrices || i % (width + 1) == 0;
        scatter[i] = std::lerp(own, !prior.empty() ? prior[i] : diagonal ? own : 0, shrinkage);
    }
}

std::vector<std::vector<Index>> group_by_cluster(std::span<const Index> assignments, Index count) {
    std::vector<std::vector<Index>> groups(count);
    for (Index i = 0; i < std::ssize(assignments); ++i) {
        if (assignments[i] >= 0) groups[assignments[i]].push_back(i);
    }
    return groups;
}

Mixture start_from_partition(const Subsample& sample, const ModelSpec& spec,
                             std::span<const Index> assignments, Random& random) {
    const auto [model, components] = spec;
    const auto groups = group_by_cluster(assignments, components);
    Mixture start(model, components, sample.points.columns(), sample.problem.levels);
    Index rows = 0;
    double mass = 0;
    for (Index k = 0; k < components; ++k) {
        const PointSet group(
            sample, groups[k].empty() ? std::vector{random.below(sample.size())} : groups[k]);
        start.weights[k] = group.mass;
        std::ranges::copy(group.mean, start.means.row(k).begin());
        std::ranges::copy(group.probabilities(), start.categories.probabilities.row(k).begin());
        if (groups[k].empty()) continue;
        group.add_scatter(start.has_matrices(), start.covariances.row(0));
        rows += std::ssize(groups[k]);
        mass += group.mass;
    }
    as_eigen(start.weights) /= mass;
    // All components start with the pooled covariance, so none starts singular on a few rows.
    scatter_to_covariance(start, start.covariances.row(0), mass, rows);
    auto pooled = as_eigen(start.covariances.row(0));
    if (structure_of(model).shape == Sharing::identity && pooled.size() > 0)
        pooled.fill(pooled.mean());
    raise_to_floor(start, 0, sample.problem.floor, Type::float64);
    as_eigen(start.covariances).rowwise() = pooled;
    if (sample.problem.noise) start.noise = sample.problem.initial_noise();
    start.normalise();
    return start;
}

Mixture make_start(const Subsample& sample, const ModelSpec& spec, Init init, Index number,
                   Random random) {
    const bool projected =
        sample.problem.projected && init == Init::varied && sample.problem.classes == 0;
    const auto assignments = projected
                                 ? projected_partition(sample, spec.components, number, random)
                                 : k_means_partition(sample, spec.components, init, number, random);
    return start_from_partition(sample, spec, assignments, random);
}

}  // namespace latent::gmm
