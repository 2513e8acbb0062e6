#include "plot/projection.hpp"

#include "math/eigen.hpp"
#include "math/linear_algebra.hpp"
#include "math/stats/pca.hpp"
#include "plot/draw/axes.hpp"
#include "plot/draw/markers.hpp"
#include "plot/features.hpp"
#include "preprocess/encoding/encoding_choice.hpp"
#include "table/views.hpp"

namespace latent::plot {
namespace {

/// The principal components come from about 64 MB of rows, but from this many at least and at most.
constexpr Index pca_values = 1 << 23;
constexpr Index fewest_pca_rows = 500;
constexpr Index most_pca_rows = 20000;
/// The subspace iteration carries spare directions, so that the first two converge.
constexpr Index subspace_size = 12;

/// The complete rows of a subsample.
Matrix<double> complete_rows(const RowSource& source) {
    const Index wanted = std::clamp(pca_values / source.columns(), fewest_pca_rows, most_pca_rows);
    const Matrix<double> rows =
        take(source, Random(0, "projection").stratified(source.rows(), wanted));
    const auto is_complete = [&](Index i) { return std::ranges::all_of(rows.row(i), is_drawable); };
    return take(rows, indices_where(rows.rows(), is_complete));
}

}  // namespace

Projection::Projection(const Table& table)
    : titles(table.schema.columns), centre_(table.schema.width()), axes_(2, table.schema.width()) {
    const Index width = table.schema.width();
    if (width == 2) {
        axes_(0, 0) = axes_(1, 1) = 1;
        return;
    }
    Matrix<double> rows = complete_rows(*table.values);
    if (rows.rows() == 0)
        throw Error(
            "too few rows are complete; use --layout umap, choose two columns with --columns, or "
            "fill the missing values with latent-apply --impute");
    auto x = as_eigen(rows);
    // About the first row, so that a constant column has a deviation of exactly 0.
    as_eigen(centre_) = x.row(0) + (x.rowwise() - x.row(0)).colwise().mean();
    x.rowwise() -= as_eigen(centre_);
    std::vector<double> scales(width);
    as_eigen(scales) = x.colwise().norm() / std::sqrt(real(rows.rows()));
    const bool standardised = have_different_units(table.schema, scales);
    const double greatest = std::ranges::max(scales);
    if (greatest == 0)
        throw Error("every column is constant, so there are no principal components");
    for (double& scale : scales) scale = standardised && scale > 0 ? scale : greatest;
    x.array().rowwise() /= as_eigen(scales).array();

    // Rayleigh-Ritz: exact PCA within a subspace that nearly holds the first two components.
    Matrix<float> rounded = copy_of<float>(rows.view());
    const Matrix<double> basis =
        copy_of<double>(principal_axes(rounded, std::min<Index>(width, subspace_size)).view());
    Matrix<double> rotation = cross_product(product(rows, basis, Transpose::right));
    const auto eigenvalues = eigen_decompose(rotation);
    const Matrix<double> directions = product(rotation, basis);
    const double total = dot(rows.values(), rows.values());
    titles.resize(2);
    variance_share = (eigenvalues[basis.rows() - 1] + eigenvalues[basis.rows() - 2]) / total;
    for (const Index a : {0, 1}) {
        const auto direction = directions.row(basis.rows() - 1 - a);
        const double sign = std::copysign(
            1, std::ranges::max(direction, {}, [](double value) { return std::abs(value); }));
        for (Index j = 0; j < width; ++j)
            axes_(a, j) = sign * direction[j] / (standardised ? scales[j] : 1);
        titles[a] = fmt::format("PC {} ({}% of {}variance)", a + 1,
                                format_number(100 * eigenvalues[basis.rows() - 1 - a] / total, 1),
                                standardised ? "standardised " : "");
    }
}

Point Projection::operator()(std::span<const double> row) const {
    Point point{0, 0};
    for (Index j = 0; j < axes_.columns(); ++j) {
        point.x += axes_(0, j) * (row[j] - centre_[j]);
        point.y += axes_(1, j) * (row[j] - centre_[j]);
    }
    return point;
}

std::vector<Point> Projection::contour(const gmm::Mixture& mixture, Index k) const {
    Matrix<double> left =
        mixture.has_matrices() ? product(axes_, mixture.matrix(k)) : axes_;  // A·Σ
    if (!mixture.has_matrices())
        as_eigen(left).array().rowwise() *= as_eigen(mixture.covariances.row(k)).array();
    // The Cholesky factor of A·Σ·Aᵀ, which may be singular.
    const Matrix<double> covariance = product(left, axes_, Transpose::right);
    const double across = std::sqrt(std::max(covariance(0, 0), 0.0));
    const double shear = across > 0 ? covariance(0, 1) / across : 0;
    const double up = std::sqrt(std::max(covariance(1, 1) - shear * shear, 0.0));
    const double radius = std::sqrt(-2 * std::log(0.05));
    return ellipse((*this)(mixture.means.row(k)), {radius * across, radius * shear},
                   {0, radius * up});
}

bool pca_suffices(const Table& table) {
    constexpr Index fewest_umap_rows = 100;  // of fewer, 15 neighbours are too large a part
    constexpr double least_share = 0.85;     // below it, clusters of real tables often overlap
    const Index rows = table.values->rows();
    if (rows >= fewest_umap_rows && is_wide(table.schema, first_indices(table.schema.width())))
        return false;
    if (2 * complete_rows(*table.values).rows() < std::min(rows, most_pca_rows)) return false;
    return rows < fewest_umap_rows || table.schema.width() == 3 ||
           Projection(table).variance_share >= least_share;
}

}  // namespace latent::plot
