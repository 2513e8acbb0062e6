#pragma once

#include <string>
#include <vector>

#include "math/matrix.hpp"

/// Linear algebra through OpenBLAS. Each call runs on the calling thread alone, so its
/// result does not depend on the number of threads.
namespace latent {

/// Replaces a symmetric matrix by the lower triangular L with L·Lᵀ equal to it. False, with the
/// matrix undefined, if it is not positive definite.
bool cholesky(MatrixView<double> matrix);

/// Inverts a lower triangular matrix in place. A NumericalError if it is singular.
void invert_lower(MatrixView<double> matrix);

/// Replaces a symmetric matrix by its eigenvectors, as rows. Returns the eigenvalues, ascending.
std::vector<double> eigen_decompose(MatrixView<double> matrix);

/// rowsᵀ · rows.  [N×D] → [D×D]
Matrix<double> cross_product(MatrixView<const double> rows);

/// The weighted mean of the rows.  [N×D], [N] → [D]
std::vector<double> mean_row(MatrixView<const double> rows, std::span<const double> weights);

double dot(std::span<const double> a, std::span<const double> b);
/// to += factor · from
void add_scaled(std::span<double> to, double factor, std::span<const double> from);

/// Which factor of a product is transposed.
enum class Transpose { neither, left, right };

Matrix<double> product(MatrixView<const double> left, MatrixView<const double> right,
                       Transpose which = Transpose::neither);

/// The OpenBLAS build and the kernel that it chose for this processor.
std::string blas_description();

}  // namespace latent
