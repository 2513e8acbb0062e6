#include "gmm/start.hpp"

#include <cmath>
#include <numeric>

#include "gmm/k_means.hpp"

namespace latent::gmm {

Mixture make_start(const Problem& problem, std::span<const ColumnSummary> columns,
                   std::span<const Index> distinct, Init init, Random random) {
    const Index components = std::ssize(distinct);
    const Index width = std::ssize(columns);
    const Index wanted =
        std::max(std::clamp<Index>(2'000'000 / width, 1024, 8192), 20 * components);
    auto rows = random.subset(problem.data->rows(), wanted);
    if (std::ssize(rows) < problem.data->rows())
        rows.insert(rows.end(), distinct.begin(), distinct.end());

    // A spherical model takes the columns' units as they are, and so does its start.
    std::vector<double> unit;
    for (const auto& column : columns) unit.push_back(column.deviation);
    if (problem.model == Covariance::spherical) std::ranges::fill(unit, std::ranges::max(unit));
    Matrix<double> points(width, std::ssize(rows));
    for (Index first = 0; first < points.columns(); first += 64) {
        const auto some =
            take(*problem.data,
                 std::span(rows).subspan(first, std::min<Index>(64, points.columns() - first)));
        for (Index d = 0; d < width; ++d) {
            for (Index i = 0; i < some.rows(); ++i)
                points(d, first + i) = (some(i, d) - columns[d].mean) / unit[d];
        }
    }

    KMeans clusters(points);
    if (init == Init::random) {
        clusters.seed_uniformly(components, random);
    } else {
        clusters.seed_apart(components, random);
        clusters.refine(20);
    }

    // All components start with the pooled variances, so none starts singular on a few rows.
    std::vector<double> spread = clusters.pooled_variances();
    if (problem.model == Covariance::spherical) {
        std::ranges::fill(spread,
                          std::reduce(spread.begin(), spread.end()) / static_cast<double>(width));
    }
    const auto sizes = clusters.sizes();
    Mixture start(problem.model, components, width);
    for (Index k = 0; k < components; ++k) {
        start.weights[k] = (sizes[k] + 1) / static_cast<double>(points.columns() + components);
        for (Index d = 0; d < width; ++d) {
            start.means(k, d) = columns[d].mean + unit[d] * clusters.centres()(k, d);
            start.variance(k, d) = spread[d] * unit[d] * unit[d];
        }
        raise_to_floor(start, k, problem.floor, Type::float64);
    }
    return start;
}

}  // namespace latent::gmm
