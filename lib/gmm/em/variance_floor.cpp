#include "gmm/em/variance_floor.hpp"

#include <cmath>
#include <numeric>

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
    std::vector<double> unit(size);
    for (Index d = 0; d < size; ++d) {
        if (resolution * covariance(d, d) > floor.minimum[d]) status.by_rounding = true;
        unit[d] = std::sqrt(std::max(floor.minimum[d], resolution * covariance(d, d)));
    }
    Matrix<double> excess(size, size);
    const auto find_excess = [&] {
        for (Index i = 0; i < size; ++i) {
            for (Index j = 0; j < size; ++j)
                excess(i, j) = covariance(i, j) / (unit[i] * unit[j]) - (i == j ? 1 : 0);
        }
    };
    find_excess();
    if (cholesky(excess)) return {};

    find_excess();
    const auto values = eigen_decompose(excess);
    Index deficient = 0;
    for (; deficient < size && values[deficient] < 0; ++deficient) {
        double reference = 0;
        for (Index d = 0; d < size; ++d) {
            reference += std::pow(excess(deficient, d) / unit[d], 2) * floor.reference[d];
            excess(deficient, d) *= std::sqrt(-values[deficient]) * unit[d];
        }
        status.floor_gain += floor_gain(reference, 1);
    }
    const Matrix<double> lift = cross_product(excess.view().row_range(0, deficient));
    for (Index i = 0; i < size; ++i) add_scaled(covariance.row(i), 1, lift.row(i));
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
