#include "math/linear_algebra.hpp"

#include <cblas.h>

#include <cassert>
#include <cmath>
#include <numeric>

#include "base/error.hpp"
#include "math/blas_runtime.hpp"

// LAPACK's Fortran interface. Its matrices are in column order, so our lower triangle is its "U".
// The trailing arguments are the lengths of the text arguments.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
void dpotrf_(const char* triangle, const int* size, double* matrix, const int* stride, int* status,
             std::size_t);
void dtrtri_(const char* triangle, const char* diagonal, const int* size, double* matrix,
             const int* stride, int* status, std::size_t, std::size_t);
void dsyevd_(const char* job, const char* triangle, const int* size, double* matrix,
             const int* stride, double* values, double* work, const int* work_size, int* integers,
             const int* integer_count, int* status, std::size_t, std::size_t);
}
// NOLINTEND(readability-identifier-naming)

namespace latent {
namespace {

/// Up to this size, LAPACK's lock on its working memory takes longer than the work.
constexpr Index small_size = 16;

bool small_cholesky(MatrixView<double> matrix) {
    for (Index i = 0; i < matrix.rows; ++i) {
        for (Index j = 0; j <= i; ++j) {
            const double rest = matrix(i, j) - dot(matrix.row(i).first(j), matrix.row(j));
            if (j == i && !(rest > 0)) return false;
            matrix(i, j) = j == i ? std::sqrt(rest) : rest / matrix(j, j);
        }
        std::ranges::fill(matrix.row(i).subspan(i + 1), 0);
    }
    return true;
}

void small_invert_lower(MatrixView<double> matrix) {
    for (Index i = 0; i < matrix.rows; ++i) {
        matrix(i, i) = 1 / matrix(i, i);
        for (Index j = 0; j < i; ++j) {
            double total = 0;
            for (Index k = j; k < i; ++k) total += matrix(i, k) * matrix(k, j);
            matrix(i, j) = -total * matrix(i, i);
        }
    }
}

}  // namespace

bool cholesky(MatrixView<double> matrix) {
    assert(matrix.rows == matrix.columns);
    if (matrix.rows <= small_size) return small_cholesky(matrix);
    const auto size = static_cast<int>(matrix.rows);
    const auto stride = static_cast<int>(matrix.stride);
    int status = 0;
    const BlasCall call;
    dpotrf_("U", &size, matrix.data, &stride, &status, 1);
    for (Index row = 0; row < size; ++row) {
        if (!(matrix(row, row) > 0)) return false;  // OpenBLAS lets NaN through
        std::ranges::fill(matrix.row(row).subspan(row + 1), 0);
    }
    return status == 0;
}

void invert_lower(MatrixView<double> matrix) {
    assert(matrix.rows == matrix.columns);
    for (Index i = 0; i < matrix.rows; ++i) {
        if (matrix(i, i) == 0) throw NumericalError("a triangular matrix is singular");
    }
    if (matrix.rows <= small_size) return small_invert_lower(matrix);
    const auto size = static_cast<int>(matrix.rows);
    const auto stride = static_cast<int>(matrix.stride);
    int status = 0;
    const BlasCall call;
    dtrtri_("U", "N", &size, matrix.data, &stride, &status, 1, 1);
}

std::vector<double> eigen_decompose(MatrixView<double> matrix) {
    assert(matrix.rows == matrix.columns);
    const auto size = static_cast<int>(matrix.rows);
    const auto stride = static_cast<int>(matrix.stride);
    const int work_size = 1 + 6 * size + 2 * size * size;
    const int integer_count = 3 + 5 * size;
    std::vector<double> values(size);
    std::vector<double> work(work_size);
    std::vector<int> integers(integer_count);
    int status = 0;
    const BlasCall call;
    dsyevd_("V", "U", &size, matrix.data, &stride, values.data(), work.data(), &work_size,
            integers.data(), &integer_count, &status, 1, 1);
    if (status != 0)
        throw NumericalError("the eigenvalues of a covariance matrix could not be found");
    return values;
}

Matrix<double> cross_product(MatrixView<const double> rows) {
    const auto size = static_cast<int>(rows.columns);
    Matrix<double> result(size, size);
    const BlasCall call;
    cblas_dsyrk(CblasRowMajor, CblasLower, CblasTrans, size, static_cast<int>(rows.rows), 1,
                rows.data, static_cast<int>(rows.stride), 0, result.values().data(), size);
    for (Index i = 0; i < size; ++i) {
        for (Index j = 0; j < i; ++j) result(j, i) = result(i, j);
    }
    return result;
}

std::vector<double> mean_row(MatrixView<const double> rows, std::span<const double> weights) {
    assert(std::ssize(weights) == rows.rows);
    const double total = std::reduce(weights.begin(), weights.end());
    std::vector<double> mean(rows.columns);
    for (Index i = 0; i < rows.rows; ++i) add_scaled(mean, weights[i] / total, rows.row(i));
    return mean;
}

double dot(std::span<const double> a, std::span<const double> b) {
    assert(a.size() <= b.size());
    return std::transform_reduce(a.begin(), a.end(), b.begin(), 0.0);
}

void add_scaled(std::span<double> to, double factor, std::span<const double> from) {
    assert(to.size() <= from.size());
    for (std::size_t i = 0; i < to.size(); ++i) to[i] += factor * from[i];
}

Matrix<double> product(MatrixView<const double> left, MatrixView<const double> right,
                       Transpose which) {
    const bool transpose_left = which == Transpose::left;
    const bool transpose_right = which == Transpose::right;
    Matrix<double> result(transpose_left ? left.columns : left.rows,
                          transpose_right ? right.rows : right.columns);
    const auto inner = static_cast<int>(transpose_left ? left.rows : left.columns);
    assert(inner == (transpose_right ? right.columns : right.rows));
    if (inner == 0 || result.values().empty()) return result;
    const BlasCall call;
    cblas_dgemm(CblasRowMajor, transpose_left ? CblasTrans : CblasNoTrans,
                transpose_right ? CblasTrans : CblasNoTrans, static_cast<int>(result.rows()),
                static_cast<int>(result.columns()), inner, 1, left.data,
                static_cast<int>(left.stride), right.data, static_cast<int>(right.stride), 0,
                result.values().data(), static_cast<int>(result.columns()));
    return result;
}

std::string blas_description() {
    return openblas_get_config();
}

}  // namespace latent
