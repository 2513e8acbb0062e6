#include "metrics/silhouette.hpp"

#include <cmath>
#include <numeric>
#include <vector>

#include "math/stats/distances.hpp"
#include "parallel/parallel_for.hpp"

namespace latent::metrics {

std::optional<double> silhouette(MatrixView<const double> points, std::span<const Index> clusters) {
    const Index count = points.columns;
    if (std::ranges::adjacent_find(clusters, std::not_equal_to()) == clusters.end()) return {};
    std::vector<double> sizes(std::ranges::max(clusters) + 1);
    for (const Index cluster : clusters) ++sizes[cluster];
    std::vector<double> widths(count);
    parallel_for(count, [&](Index i) {
        std::vector<double> point(points.rows);
        for (Index d = 0; d < points.rows; ++d) point[d] = points(d, i);
        std::vector<double> distances(count);
        squared_distances(points, point, distances);
        for (double& distance : distances) distance = std::sqrt(distance);
        std::vector<double> sums(sizes.size());
        for (Index other = 0; other < count; ++other) sums[clusters[other]] += distances[other];

        // s = (b − a) / max(a, b): a is the mean distance within its cluster, and b that to the
        // nearest other one.
        const Index own = clusters[i];
        const double a = sums[own] / (sizes[own] - 1);
        double b = HUGE_VAL;
        for (Index k = 0; k < std::ssize(sizes); ++k) {
            if (k != own && sizes[k] > 0) b = std::min(b, sums[k] / sizes[k]);
        }
        if (sizes[own] > 1 && a != b) widths[i] = (b - a) / std::max(a, b);
    });
    return std::accumulate(widths.begin(), widths.end(), 0.0) / static_cast<double>(count);
}

}  // namespace latent::metrics
