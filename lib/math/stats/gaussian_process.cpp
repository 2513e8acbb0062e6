#include "math/stats/gaussian_process.hpp"

#include <cassert>
#include <cmath>

#include "base/error.hpp"
#include "math/eigen.hpp"
#include "math/linear_algebra.hpp"

namespace latent {

GaussianProcess::GaussianProcess(Matrix<double> points, std::span<const Index> training,
                                 double rbf_gamma, double nugget)
    : points_(std::move(points)), rbf_gamma_(rbf_gamma), nugget_(nugget) {
    constexpr double least_variance = 1e-3;  // a wide kernel is nearly constant
    const double variance = 1 + nugget / static_cast<double>(training.size()) -
                            as_eigen(kernel(training, training)).mean();
    scale_ = 1 / std::max(variance, least_variance);
}

Matrix<double> GaussianProcess::kernel(std::span<const Index> rows,
                                       std::span<const Index> columns) const {
    const Matrix<double> left = take(points_, rows);
    const Matrix<double> right = take(points_, columns);
    const Eigen::VectorXd left_lengths = as_eigen(left).rowwise().squaredNorm();
    const Eigen::VectorXd right_lengths = as_eigen(right).rowwise().squaredNorm();
    Matrix<double> result = product(left, right, Transpose::right);
    for (Index i = 0; i < left.rows(); ++i) {
        for (Index k = 0; k < right.rows(); ++k) {
            const double distance = left_lengths[i] + right_lengths[k] - 2 * result(i, k);
            result(i, k) =
                scale_ * std::exp(-rbf_gamma_ * distance) + (rows[i] == columns[k] ? nugget_ : 0);
        }
    }
    return result;
}

Matrix<double> GaussianProcess::inverse_kernel(std::span<const Index> training) const {
    Matrix<double> root = kernel(training, training);
    if (!cholesky(root)) throw NumericalError("the kernel of the Gaussian process is singular");
    invert_lower(root);
    return cross_product(root);
}

// The maximum-likelihood amplitude is yᵀK⁻¹y / N; leave-one-out predicts y − K⁻¹y / diag K⁻¹.
GaussianProcess::OutputPrior GaussianProcess::fit(const Matrix<double>& inverse,
                                                  Matrix<double> values) {
    assert(inverse.rows() == values.rows());
    const Index outputs = values.columns();
    OutputPrior prior{
        std::vector<double>(outputs), std::vector<double>(outputs), {values.rows(), outputs}};
    auto y = as_eigen(values);
    auto mean = as_eigen(prior.mean);
    mean = y.colwise().mean();
    y.rowwise() -= mean;
    const Matrix<double> solved = product(inverse, values);
    auto amplitude = as_eigen(prior.amplitude);
    amplitude = y.cwiseProduct(as_eigen(solved)).colwise().mean();
    y -= as_eigen(inverse).diagonal().asDiagonal().inverse() * as_eigen(solved);
    as_eigen(prior.leave_one_out) = (y.rowwise() + mean).cast<float>();
    // Amplitudes shrink towards their average: new points also differ in outputs in which the
    // training points do not.
    constexpr double own_share = 0.3;
    const double average = amplitude.mean();
    amplitude = own_share * amplitude.array() + (1 - own_share) * average;
    return prior;
}

// For an output of amplitude r the posterior mean is r·K·(r·K + W⁻¹)⁻¹·y. With W^½·K·W^½ = Qᵀ·E·Q
// that is K·W^½·Qᵀ · r/(1 + r·E) · Q·W^½·y, so one decomposition serves all outputs.
Matrix<float> GaussianProcess::posterior_mean(const OutputPrior& prior, Observations observed,
                                              std::span<const Index> at) const {
    Matrix<double> result(std::ssize(at), std::ssize(prior.mean));
    if (!observed.points.empty()) {
        const Eigen::RowVectorXd root = as_eigen(observed.precisions).cwiseSqrt();
        Matrix<double> basis = kernel(observed.points, observed.points);
        as_eigen(basis) = root.asDiagonal() * as_eigen(basis) * root.asDiagonal();
        const auto eigenvalues = eigen_decompose(basis);
        as_eigen(basis) = as_eigen(basis) * root.asDiagonal();
        as_eigen(observed.values).rowwise() -= as_eigen(prior.mean);
        Matrix<double> projected = product(basis, observed.values);
        const auto r = as_eigen(prior.amplitude).array();
        for (Index i = 0; i < projected.rows(); ++i)
            as_eigen(projected.row(i)).array() *= r / (1 + r * std::max(eigenvalues[i], 0.0));
        result = product(kernel(at, observed.points), product(basis, projected, Transpose::left));
    }
    as_eigen(result).rowwise() += as_eigen(prior.mean);
    return copy_of<float>(result.view());
}

}  // namespace latent
