#include "gmm/search/projected_start.hpp"

#include "math/eigen.hpp"
#include "math/linear_algebra.hpp"
#include "math/stats/k_means.hpp"
#include "neighbors/knn.hpp"
#include "table/views.hpp"

namespace latent::gmm {
namespace {

constexpr Index max_projected_points = 10'000;  // bounds the quadratic cost of their kNN
constexpr Index smoothing_neighbours = 15;
constexpr int smoothing_rounds = 2;
constexpr Index max_k_means_runs = 10;
constexpr Index k_means_distances = 400'000;  // in one iteration of all runs together

void scale_to_unit_length(Matrix<float>& points) {
    for (auto row : as_eigen(points).rowwise()) row.normalize();
}

/// Replaces each point by the sum of itself and its neighbours in the symmetric kNN graph, twice.
/// That averages out the noise, which in many dimensions is most of the distance between points.
void smooth_directions(Matrix<float>& points, Index neighbours) {
    scale_to_unit_length(points);
    if (neighbours == 0) return;
    const auto knn = neighbors::exact_knn(points, neighbours);
    for (int round = 0; round < smoothing_rounds; ++round) {
        Matrix<float> sums = points;
        for (Index i = 0; i < points.rows(); ++i) {
            for (const auto& neighbour : knn.row(i)) {
                as_eigen(sums.row(i)) += as_eigen(points.row(neighbour.point));
                as_eigen(sums.row(neighbour.point)) += as_eigen(points.row(i));
            }
        }
        points = std::move(sums);
        scale_to_unit_length(points);
    }
}

}  // namespace

std::vector<Index> projected_partition(const Subsample& sample, Index clusters, Index number,
                                       Random& random) {
    const auto members =
        random.subset(sample.size(), std::max<Index>(max_projected_points, 10 * clusters));
    const auto weights = take(sample.weights, members);
    Matrix<double> centred = take(sample.points, members);
    const auto mean = mean_row(centred, weights);
    as_eigen(centred).rowwise() -= as_eigen(mean);
    Matrix<float> rows = copy_of<float>(centred.view());
    if (number % 2 == 0)
        smooth_directions(rows, std::min<Index>(smoothing_neighbours, rows.rows() / clusters / 2));
    Matrix<double> points(rows.columns(), rows.rows());
    as_eigen(points) = as_eigen(rows).transpose().cast<double>();

    std::vector<Index> assignments(sample.size(), -1);
    double least = HUGE_VAL;
    const Index runs =
        std::clamp<Index>(k_means_distances / (rows.rows() * clusters), 1, max_k_means_runs);
    for (Index run = 0; run < runs; ++run) {
        KMeans k_means(points, weights, clusters);
        k_means.seed_plus_plus(random);
        k_means.refine();
        if (k_means.inertia() >= least) continue;
        least = k_means.inertia();
        for (Index i = 0; i < rows.rows(); ++i) assignments[members[i]] = k_means.assignments()[i];
    }
    return assignments;
}

}  // namespace latent::gmm
