#include "math/principal_axes.hpp"

#include <cmath>
#include <numeric>

#include "math/matmul.hpp"
#include "math/random.hpp"

namespace latent {
namespace {

double dot(std::span<const float> a, std::span<const float> b) {
    return std::transform_reduce(a.begin(), a.end(), b.begin(), 0.0, std::plus(),
                                 [](double x, double y) { return x * y; });
}

/// Gram and Schmidt's process, done twice over for the sake of rounding.
void orthonormalise(MatrixView<float> rows) {
    for (Index i = 0; i < rows.rows; ++i) {
        const auto row = rows.row(i);
        const double before = dot(row, row);
        for (Index pass = 0; pass < 2 * i; ++pass) {
            const auto earlier = rows.row(pass % i);
            const auto overlap = static_cast<float>(dot(row, earlier));
            for (Index j = 0; j < rows.columns; ++j) row[j] -= overlap * earlier[j];
        }
        const double after = dot(row, row);
        const auto scale = static_cast<float>(after > 1e-12 * before ? 1 / std::sqrt(after) : 0);
        for (float& value : row) value *= scale;
    }
}

}  // namespace

// Subspace iteration: A ← orthonormal(A·Xᵀ·X). It never makes a D×D matrix.
Matrix<float> principal_axes(MatrixView<float> rows, Index count) {
    std::vector<double> means(rows.columns);
    for (Index i = 0; i < rows.rows; ++i) {
        for (Index j = 0; j < rows.columns; ++j)
            means[j] += rows(i, j) / static_cast<double>(rows.rows);
    }
    for (Index i = 0; i < rows.rows; ++i) {
        for (Index j = 0; j < rows.columns; ++j) rows(i, j) -= static_cast<float>(means[j]);
    }
    const MatrixView<const float> centred = rows;
    Matrix<float> axes(count, centred.columns);
    Matrix<float> scores(count, centred.rows);
    Random(0, "axes").fill_normal(axes.values());
    for (int round = 0; round < 12; ++round) {
        multiply(axes, transposed(centred), scores, Precision::float32);
        orthonormalise(scores);
        multiply(scores, centred, axes, Precision::float32);
        orthonormalise(axes);
    }
    return axes;
}

}  // namespace latent
