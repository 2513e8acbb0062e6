#include "gmm/floor.hpp"

#include <cmath>
#include <numeric>

#include "math/linear_algebra.hpp"

namespace latent::gmm {
namespace {

Bound raise_diagonal(std::span<double> variances, std::span<const double> floor, bool spherical) {
    const double common =
        std::reduce(floor.begin(), floor.end()) / static_cast<double>(floor.size());
    Bound bound = Bound::free;
    for (std::size_t d = 0; d < floor.size(); ++d) {
        const double least = spherical ? common : floor[d];
        if (variances[d] >= least) continue;
        variances[d] = least;
        bound = Bound::floor;
    }
    return bound;
}

/// In units where the floor is the identity, eigenvalues below 1 are raised to 1.
Bound raise_matrix(MatrixView<double> covariance, std::span<const double> floor,
                   double resolution) {
    const Index size = covariance.rows;
    Bound bound = Bound::floor;
    std::vector<double> unit(size);
    for (Index d = 0; d < size; ++d) {
        if (resolution * covariance(d, d) > floor[d]) bound = Bound::rounding;
        unit[d] = std::sqrt(std::max(floor[d], resolution * covariance(d, d)));
    }
    Matrix<double> excess(size, size);
    const auto find_excess = [&] {
        for (Index i = 0; i < size; ++i) {
            for (Index j = 0; j < size; ++j)
                excess(i, j) = covariance(i, j) / unit[i] / unit[j] - (i == j ? 1 : 0);
        }
    };
    find_excess();
    if (cholesky(excess)) return Bound::free;

    find_excess();
    const auto values = eigen_decompose(excess);
    Index lacking = 0;
    for (; lacking < size && values[lacking] < 0; ++lacking) {
        for (Index d = 0; d < size; ++d)
            excess(lacking, d) *= std::sqrt(-values[lacking]) * unit[d];
    }
    const Matrix<double> lift = cross_product(excess.view().row_range(0, lacking));
    for (Index i = 0; i < size; ++i) {
        for (Index j = 0; j < size; ++j) covariance(i, j) += lift(i, j);
    }
    return bound;
}

}  // namespace

double variance_floor(const ColumnSummary& column) {
    const double deviation = std::max(
        1e-5 * column.typical_gap, 1e-15 * std::max(std::abs(column.low), std::abs(column.high)));
    return std::max(column.rounding_variance(), deviation * deviation);
}

Bound raise_to_floor(Mixture& mixture, Index k, std::span<const double> floor, Type arithmetic) {
    if (mixture.has_matrices())
        return raise_matrix(mixture.matrix(k), floor, arithmetic == Type::float32 ? 1e-5 : 1e-12);
    return raise_diagonal(mixture.covariances.row(k), floor,
                          mixture.model == Covariance::spherical);
}

}  // namespace latent::gmm
