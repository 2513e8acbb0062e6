#include "gmm/em/variance_floor.hpp"

#include <cmath>
#include <numeric>

#include "math/eigen.hpp"
#include "math/linear_algebra.hpp"

namespace latent::gmm {
namespace {

double floor_gain(double reference, double actual) {
    return std::log(std::max(reference / actual, 1.0)) / 2;
}

FloorStatus raise_diagonal(std::span<double> variances, const VarianceFloor& floor,
                           bool spherical) {
    const double common = std::reduce(floor.minimum.begin(), floor.minimum.end()) /
                          static_cast<double>(variances.size());
    FloorStatus status;
    for (std::size_t d = 0; d < variances.size(); ++d) {
        const double minimum = spherical ? common : floor.minimum[d];
        if (variances[d] >= minimum) continue;
        variances[d] = minimum;
        status.raised = true;
        status.floor_gain += floor_gain(floor.reference[d], minimum);
    }
    return status;
}

/// In units where the floor is the identity, eigenvalues below 1 are raised to 1.
FloorStatus raise_matrix(MatrixView<double> covariance, const VarianceFloor& floor,
                         double resolution) {
    const Index size = covariance.rows;
    FloorStatus status{.raised = true};
    const auto minimum = as_eigen(floor.minimum).array();
    const auto resolvable = resolution * as_eigen(covariance).diagonal().transpose().array();
    const auto& needed =
        floor.is_preliminary && !floor.for_ties.empty() ? floor.for_ties : floor.minimum;
    status.by_rounding = (resolvable > as_eigen(needed).array()).any();
    const Eigen::RowVectorXd unit = minimum.max(resolvable).sqrt();
    Matrix<double> excess(size, size);
    const auto find_excess = [&] {
        as_eigen(excess) = as_eigen(covariance).cwiseQuotient(unit.transpose().lazyProduct(unit));
        as_eigen(excess).diagonal().array() -= 1;
    };
    find_excess();
    if (cholesky(excess)) return {};

    find_excess();
    const auto values = eigen_decompose(excess);
    Index deficient = 0;
    for (; deficient < size && values[deficient] < 0; ++deficient) {
        auto axis = as_eigen(excess.row(deficient));
        const double reference =
            axis.cwiseQuotient(unit).cwiseAbs2().dot(as_eigen(floor.reference));
        status.floor_gain += floor_gain(reference, 1);
        axis = axis.cwiseProduct(std::sqrt(-values[deficient]) * unit);
    }
    as_eigen(covariance) += as_eigen(cross_product(excess.view().row_range(0, deficient)));
    return status;
}

}  // namespace

VarianceFloor VarianceFloor::of(std::span<const ColumnSummary> columns) {
    constexpr double spacing_fraction = 1e-5;  // far below any real cluster's width
    constexpr double float64_resolution = 1e-15;
    VarianceFloor floor;
    for (const ColumnSummary& column : columns) {
        const double deviation =
            std::max(spacing_fraction * column.typical_spacing,
                     float64_resolution * std::max(std::abs(column.low), std::abs(column.high)));
        // Half, since a rounded total leaves just the rounding variance and must stay above.
        const double minimum = std::max(column.rounding_variance() / 2, deviation * deviation);
        const double spacing = column.step > 0 ? column.step
                               : column.tied   ? column.typical_spacing
                                               : 0;
        floor.minimum.push_back(minimum);
        floor.for_ties.push_back(std::max(minimum, spacing * spacing / 4));
        floor.reference.push_back(spacing > 0 ? 0 : column.deviation * column.deviation);
    }
    if (floor.for_ties == floor.minimum) floor.for_ties.clear();
    return floor;
}

FloorStatus raise_to_floor(Mixture& mixture, Index k, const VarianceFloor& floor, Type arithmetic) {
    // The smallest eigenvalue, relative to the diagonal, that the kernel can resolve.
    const double resolution = arithmetic == Type::float32 ? 1e-5 : 1e-12;
    if (mixture.has_matrices()) return raise_matrix(mixture.matrix(k), floor, resolution);
    return raise_diagonal(mixture.covariances.row(k), floor,
                          structure_of(mixture.model).shape == Sharing::identity);
}

}  // namespace latent::gmm
