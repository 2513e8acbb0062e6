#include "gmm/search/projected_start.hpp"

#include "math/directions.hpp"
#include "math/eigen.hpp"
#include "math/linear_algebra.hpp"
#include "math/stats/k_means.hpp"
#include "neighbors/smoothing.hpp"
#include "table/views.hpp"

namespace latent::gmm {
namespace {

constexpr Index max_projected_points = 10'000;  // bounds the quadratic cost of their kNN
constexpr Index smoothing_neighbours = 15;
constexpr int smoothing_rounds = 2;

void smooth_directions(Matrix<float>& points, Index neighbours) {
    points = unit_rows(std::move(points));
    smooth(neighbors::knn_graph(points, neighbours), smoothing_rounds, points);
    points = unit_rows(std::move(points));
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
    const KMeans k_means = best_k_means(points, weights, clusters, random);
    for (Index i = 0; i < rows.rows(); ++i) assignments[members[i]] = k_means.assignments()[i];
    return assignments;
}

}  // namespace latent::gmm
