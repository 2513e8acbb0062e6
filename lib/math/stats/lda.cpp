#include "math/stats/lda.hpp"

#include "base/error.hpp"
#include "math/eigen.hpp"
#include "math/linear_algebra.hpp"
#include "math/stats/class_statistics.hpp"

namespace latent {
namespace {

Matrix<double> within_class_scatter(const Matrix<float>& rows, std::span<const Index> labels,
                                    const ClassStatistics& statistics) {
    constexpr Index step = 2048;  // rows that are held in float64 at a time
    Matrix<double> scatter(rows.columns(), rows.columns());
    for (Index first = 0; first < rows.rows(); first += step) {
        auto residuals =
            copy_of<double>(rows.view().row_range(first, std::min(step, rows.rows() - first)));
        for (Index i = 0; i < residuals.rows(); ++i)
            add_scaled(residuals.row(i), -1, statistics.mean.row(labels[first + i]));
        add_scaled(scatter.values(), 1, cross_product(residuals).values());
    }
    return scatter;
}

}  // namespace

Matrix<float> shrinkage_lda(const Matrix<float>& rows, std::span<const Index> labels, Index classes,
                            double shrinkage) {
    const Index width = rows.columns();
    const ClassStatistics statistics(rows, labels, classes);
    const auto present = statistics.classes_above(0);
    const auto variances = statistics.pooled_variances(present);
    const double mean_variance = as_eigen(variances).mean();
    Matrix<float> map(width, width);
    if (shrinkage == 0) {
        const double jitter = 1e-3 * mean_variance;  // bounds the gain of a near-constant column
        as_eigen(map).diagonal() = (as_eigen(variances).array() + jitter).rsqrt().cast<float>();
        return map;
    }

    Matrix<double> whitening = within_class_scatter(rows, labels, statistics);
    as_eigen(whitening) /=
        static_cast<double>(std::max<Index>(rows.rows() - std::ssize(present), 1));
    as_eigen(whitening).diagonal().array() += shrinkage * mean_variance;
    if (!cholesky(whitening)) throw NumericalError("the covariance within classes is singular");
    invert_lower(whitening);

    // The eigenvectors of the whitened between-class scatter, the least first.
    Matrix<double> axes =
        cross_product(product(take(statistics.mean, present), whitening, Transpose::right));
    eigen_decompose(axes);
    const Matrix<double> discriminants = product(axes, whitening);
    as_eigen(map) = as_eigen(discriminants).colwise().reverse().transpose().cast<float>();
    return map;
}

Matrix<float> within_class_axes(const Matrix<float>& rows, std::span<const Index> labels,
                                Index classes) {
    Matrix<double> axes = within_class_scatter(rows, labels, {rows, labels, classes});
    eigen_decompose(axes);
    Matrix<float> map(axes.rows(), axes.rows());
    as_eigen(map) = as_eigen(axes).colwise().reverse().transpose().cast<float>();
    return map;
}

}  // namespace latent
