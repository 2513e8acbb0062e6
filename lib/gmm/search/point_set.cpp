#include "gmm/search/point_set.hpp"

#include <numeric>

#include "math/eigen.hpp"
#include "math/linear_algebra.hpp"
#include "math/matmul.hpp"
#include "math/stats/pca.hpp"
#include "parallel/parallel_for.hpp"

namespace latent::gmm {

PointSet::PointSet(const Subsample& sample, std::span<const Index> members)
    : weights(take(sample.weights, members)),
      mass(std::reduce(weights.begin(), weights.end())),
      offsets(take(sample.points, members)) {
    mean = mean_row(offsets, weights);
    as_eigen(offsets).rowwise() -= as_eigen(mean);
}

Matrix<double> PointSet::in_metric(const Metric& metric, Index clusters) const {
    constexpr Index max_whitened_width = 50;
    constexpr double jitter = 1e-6;
    const Index width = offsets.columns();
    if (metric.whitened && width > max_whitened_width) {
        Matrix<float> rows(offsets.rows(), width);
        as_eigen(rows) = (as_eigen(offsets) * as_eigen(metric.scales).asDiagonal()).cast<float>();
        Matrix<float> scores(std::min(clusters + 1, width), rows.rows());
        // On one thread, since the bits of these products depend on the number of threads.
        run_as_task([&] {
            const Matrix<float> axes = principal_axes(rows, scores.rows(), 5);
            multiply(axes, transposed(Factor(rows.view())), scores, Precision::float32);
        });
        return copy_of<double>(scores.view());
    }
    Matrix<double> points(width, offsets.rows());
    for (Index first = 0; first < offsets.rows(); first += 64) {
        for (Index d = 0; d < width; ++d) {
            for (Index i = first; i < std::min(first + 64, offsets.rows()); ++i)
                points(d, i) = offsets(i, d) * metric.scales[d];
        }
    }
    if (!metric.whitened) return points;
    Matrix<double> whitening = product(points, points, Transpose::right);
    as_eigen(whitening).diagonal() *= 1 + jitter;
    if (!cholesky(whitening)) return points;
    invert_lower(whitening);
    return product(whitening, points);
}

std::vector<double> PointSet::covariance(bool matrices, std::span<const double> prior) const {
    const Index width = offsets.columns();
    std::vector<double> result(matrices ? width * width : width);
    Matrix<double> scaled = offsets;
    for (Index i = 0; i < scaled.rows(); ++i) {
        const double scale = std::sqrt(weights[i] / mass);
        for (double& value : scaled.row(i)) value *= scale;
        for (Index d = 0; !matrices && d < width; ++d) result[d] += scaled(i, d) * scaled(i, d);
    }
    if (matrices) std::ranges::copy(cross_product(scaled).values(), result.begin());

    const auto prior_rows = static_cast<double>(matrices ? width : 1);
    const double shrinkage = prior_rows / (prior_rows + static_cast<double>(offsets.rows()));
    for (Index i = 0; i < std::ssize(result); ++i) {
        const bool diagonal = !matrices || i % (width + 1) == 0;
        const double target = !prior.empty() ? prior[i] : diagonal ? result[i] : 0;
        result[i] = std::lerp(result[i], target, shrinkage);
    }
    return result;
}

std::vector<std::vector<Index>> group_by_cluster(std::span<const Index> members,
                                                 std::span<const Index> assignments, Index count) {
    std::vector<std::vector<Index>> groups(count);
    for (std::size_t i = 0; i < members.size(); ++i) {
        if (assignments[i] >= 0) groups[assignments[i]].push_back(members[i]);
    }
    return groups;
}

}  // namespace latent::gmm
