#include "gmm/search/init.hpp"

#include <array>
#include <numbers>
#include <numeric>

#include "gmm/search/group.hpp"
#include "math/linear_algebra.hpp"
#include "math/stats/k_means.hpp"
#include "table/views.hpp"

namespace latent::gmm {
namespace {

/// How far a column is from Gaussian: the entropy that its histogram lacks.
double negentropy(const Sample& sample, Index column) {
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
    double lack = std::log(bins_per_deviation * std::sqrt(2 * std::numbers::pi * std::numbers::e));
    for (const double count : counts)
        lack += count > 0 ? count / total * std::log(count / total) : 0;
    return lack;
}

enum class View { standardised, whitened, telling, scattered };

Metric metric_of(const Sample& sample, View view, Covariance model) {
    Metric metric{{}, view == View::whitened};
    for (Index d = 0; d < sample.points.columns(); ++d) {
        const double interest = view == View::telling ? std::max(negentropy(sample, d), 1e-3) : 1;
        metric.scales.push_back(std::sqrt(interest) / sample.problem.columns[d].deviation);
    }
    // A spherical model takes the columns' units as they are, and so does its start.
    if (form_of(model).shape == Sharing::identity)
        metric = {std::vector(metric.scales.size(), std::ranges::min(metric.scales)),
                  metric.whitened};
    return metric;
}

/// Many points add little to k-means, but rows of every class must be among them.
std::vector<Index> some_points(const Sample& sample, Index components, Random& random) {
    const double part = static_cast<double>(std::max<Index>(2000, 60 * components)) /
                        static_cast<double>(sample.size());
    std::vector<Index> chosen;
    for (Index i = 0; i < sample.size(); ++i) {
        if (part >= 1 || sample.partial_labels[i] >= 0 || random.uniform() < part)
            chosen.push_back(i);
    }
    return chosen;
}

}  // namespace

Mixture make_start(const Sample& sample, Covariance model, Index components, Init init,
                   Index number, Random random) {
    const View view = init == Init::random              ? View::scattered
                      : init == Init::k_means_plus_plus ? View::standardised
                                                        : static_cast<View>(number % 4);
    const auto members = some_points(sample, components, random);
    Group all(sample, members);
    const Matrix<double> points = all.in(metric_of(sample, view, model), components);
    KMeans clusters(points, all.weights, components);
    clusters.seed_at(take(sample.partial_labels, members), sample.problem.classes);
    if (view == View::scattered) {
        clusters.seed_uniformly(random);
    } else {
        clusters.seed_apart(random);
        if (sample.problem.classes == 0) clusters.refine(10);
    }

    const Index width = sample.points.columns();
    Mixture start(model, components, width);
    const auto groups = by_owner(first_indices(points.columns()), clusters.owners(), components);
    for (Index k = 0; k < components; ++k) {
        const auto own =
            groups[k].empty() ? std::vector{random.below(sample.size())} : take(members, groups[k]);
        const Group group(sample, own);
        start.weights[k] = group.mass / all.mass;
        std::ranges::copy(group.mean, start.means.row(k).begin());
        for (Index i = 0; i < std::ssize(groups[k]); ++i)
            std::ranges::copy(group.offsets.row(i), all.offsets.row(groups[k][i]).begin());
    }
    // All components start with the pooled covariance, so none starts singular on a few rows.
    auto pooled = all.covariance(start.has_matrices());
    if (form_of(model).shape == Sharing::identity)
        std::ranges::fill(pooled,
                          std::reduce(pooled.begin(), pooled.end()) / static_cast<double>(width));
    std::ranges::copy(pooled, start.covariances.row(0).begin());
    raise_to_floor(start, 0, sample.problem.floor, Type::float64);
    for (Index k = 1; k < components; ++k)
        std::ranges::copy(start.covariances.row(0), start.covariances.row(k).begin());
    if (sample.problem.noise) start.noise = sample.problem.first_noise();
    start.normalise();
    return start;
}

}  // namespace latent::gmm
