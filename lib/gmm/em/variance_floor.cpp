#include "gmm/em/variance_floor.hpp"

#include <cmath>
#include <numeric>

#include "math/linear_algebra.hpp"

namespace latent::gmm {
namespace {

double windfall(double credited, double actual) {
    return std::log(std::max(credited / actual, 1.0)) / 2;
}

Contact raise_diagonal(std::span<double> variances, const Floor& floor, bool spherical) {
    const double common =
        std::reduce(floor.least.begin(), floor.least.end()) / static_cast<double>(variances.size());
    Contact contact;
    for (std::size_t d = 0; d < variances.size(); ++d) {
        const double least = spherical ? common : floor.least[d];
        if (variances[d] >= least) continue;
        variances[d] = least;
        contact.raised = true;
        contact.windfall += windfall(floor.credited[d], least);
    }
    return contact;
}

/// In units where the floor is the identity, eigenvalues below 1 are raised to 1.
Contact raise_matrix(MatrixView<double> covariance, const Floor& floor, double resolution) {
    const Index size = covariance.rows;
    Contact contact{.raised = true};
    std::vector<double> unit(size);
    for (Index d = 0; d < size; ++d) {
        if (resolution * covariance(d, d) > floor.least[d]) contact.by_rounding = true;
        unit[d] = std::sqrt(std::max(floor.least[d], resolution * covariance(d, d)));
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
    Index lacking = 0;
    for (; lacking < size && values[lacking] < 0; ++lacking) {
        double credited = 0;
        for (Index d = 0; d < size; ++d) {
            credited += std::pow(excess(lacking, d) / unit[d], 2) * floor.credited[d];
            excess(lacking, d) *= std::sqrt(-values[lacking]) * unit[d];
        }
        contact.windfall += windfall(credited, 1);
    }
    const Matrix<double> lift = cross_product(excess.view().row_range(0, lacking));
    for (Index i = 0; i < size; ++i) add_scaled(covariance.row(i), 1, lift.row(i));
    return contact;
}

}  // namespace

Floor Floor::of(std::span<const ColumnSummary> columns) {
    Floor floor;
    for (const ColumnSummary& column : columns) {
        const double deviation =
            std::max(1e-5 * column.typical_spacing,
                     1e-15 * std::max(std::abs(column.low), std::abs(column.high)));
        // A rounded total has just the variance of rounding across it, and should stay clear.
        const double least = std::max(column.rounding_variance() / 2, deviation * deviation);
        const double gap = column.step > 0 ? column.step : column.tied ? column.typical_spacing : 0;
        floor.least.push_back(least);
        floor.coarse.push_back(std::max(least, gap * gap / 4));
        floor.credited.push_back(gap > 0 ? 0 : column.deviation * column.deviation);
    }
    if (floor.coarse == floor.least) floor.coarse.clear();
    return floor;
}

Contact raise_to_floor(Mixture& mixture, Index k, const Floor& floor, Type arithmetic) {
    if (mixture.has_matrices())
        return raise_matrix(mixture.matrix(k), floor, arithmetic == Type::float32 ? 1e-5 : 1e-12);
    return raise_diagonal(mixture.covariances.row(k), floor,
                          form_of(mixture.model).shape == Sharing::identity);
}

}  // namespace latent::gmm
