#include "math/stats/pca.hpp"

#include <cmath>
#include <numeric>

#include "math/eigen.hpp"
#include "math/product/matmul.hpp"
#include "math/random.hpp"

namespace latent {
namespace {

/// Scales a row to length 1, or to zero if it is no longer than `tolerance`.
void normalise(std::span<float> row, double tolerance) {
    const double length = std::sqrt(std::transform_reduce(
        row.begin(), row.end(), 0.0, std::plus(), [](double value) { return value * value; }));
    as_eigen(row) *= static_cast<float>(length > tolerance ? 1 / length : 0);
}

/// Recursive block Gram-Schmidt on rows of length 1, so that its work is in matrix products.
void gram_schmidt(MatrixView<float> rows) {
    constexpr double rank_tolerance = 1e-6;  // a shorter residual is float32 rounding
    if (rows.rows == 1) return normalise(rows.row(0), rank_tolerance);
    const auto earlier = rows.row_range(0, rows.rows / 2);
    const auto later = rows.row_range(earlier.rows, rows.rows - earlier.rows);
    gram_schmidt(earlier);
    Matrix<float> overlaps(later.rows, earlier.rows);
    Matrix<float> projections(later.rows, later.columns);
    multiply(later, transposed(Factor(earlier)), overlaps, Precision::float32);
    multiply(overlaps, Factor(earlier), projections, Precision::float32);
    as_eigen(later) -= as_eigen(projections);
    gram_schmidt(later);
}

void orthonormalise(MatrixView<float> rows) {
    for (Index i = 0; i < rows.rows; ++i) normalise(rows.row(i), 0);
    gram_schmidt(rows);
    gram_schmidt(rows);  // reorthogonalisation, against rounding
}

}  // namespace

// Subspace iteration: A ← orthonormal(A·Xᵀ·X). It never makes a D×D matrix.
Matrix<float> principal_axes(MatrixView<float> rows, Index count, int rounds) {
    auto data = as_eigen(rows);
    Eigen::RowVectorXd mean = Eigen::RowVectorXd::Zero(rows.columns);
    for (const auto& row : data.rowwise())
        mean += row.cast<double>() / static_cast<double>(rows.rows);
    data.rowwise() -= mean.cast<float>().eval();
    const MatrixView<const float> centred = rows;
    Matrix<float> axes(count, centred.columns);
    Matrix<float> scores(count, centred.rows);
    Random(0, "axes").fill_normal(axes.values());
    for (int round = 0; round < rounds; ++round) {
        multiply(axes, transposed(centred), scores, Precision::float32);
        orthonormalise(scores);
        multiply(scores, centred, axes, Precision::float32);
        orthonormalise(axes);
    }
    return axes;
}

}  // namespace latent
