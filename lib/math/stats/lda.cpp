#include "math/stats/lda.hpp"

#include <cmath>
#include <numeric>

#include "base/error.hpp"
#include "math/linear_algebra.hpp"
#include "math/stats/class_statistics.hpp"

namespace latent {

Matrix<float> shrinkage_lda(const Matrix<float>& rows, std::span<const Index> labels, Index classes,
                            double shrinkage) {
    const Index width = rows.columns();
    ClassStatistics statistics(classes, width);
    for (Index i = 0; i < rows.rows(); ++i) statistics.add_row(labels[i], rows.row(i));
    const auto present = statistics.classes_above(0);
    const auto variances = statistics.pooled_variances(present);
    const double mean_variance =
        std::reduce(variances.begin(), variances.end()) / static_cast<double>(width);
    Matrix<float> map(width, width);
    if (shrinkage == 0) {
        const double jitter = 1e-3 * mean_variance;  // bounds the gain of a near-constant column
        for (Index j = 0; j < width; ++j)
            map(j, j) = static_cast<float>(1 / std::sqrt(variances[j] + jitter));
        return map;
    }

    Matrix<double> residuals = copy_of<double>(rows.view());
    for (Index i = 0; i < rows.rows(); ++i)
        add_scaled(residuals.row(i), -1, statistics.mean.row(labels[i]));
    Matrix<double> whitening = cross_product(residuals);
    for (double& value : whitening.values())
        value /= static_cast<double>(std::max<Index>(rows.rows() - std::ssize(present), 1));
    for (Index j = 0; j < width; ++j) whitening(j, j) += shrinkage * mean_variance;
    if (!cholesky(whitening)) throw NumericalError("the covariance within classes is singular");
    invert_lower(whitening);

    // The eigenvectors of the whitened between-class scatter, the least first.
    Matrix<double> axes =
        cross_product(product(take(statistics.mean, present), whitening, Transpose::right));
    eigen_decompose(axes);
    const Matrix<double> discriminants = product(axes, whitening);
    for (Index j = 0; j < width; ++j) {
        for (Index k = 0; k < width; ++k)
            map(j, k) = static_cast<float>(discriminants(width - 1 - k, j));
    }
    return map;
}

}  // namespace latent
