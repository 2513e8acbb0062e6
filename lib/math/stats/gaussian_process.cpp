#include "math/stats/gaussian_process.hpp"

#include <cassert>
#include <cmath>

#include "base/error.hpp"
#include "math/eigen.hpp"
#include "math/linear_algebra.hpp"

namespace latent {
namespace {

Matrix<double> inverse_of_covariance(Matrix<double> covariance) {
    if (!cholesky(covariance))
        throw NumericalError("the kernel of the Gaussian process is singular");
    invert_lower(covariance);
    return cross_product(covariance);
}

}  // namespace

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
    return inverse_of_covariance(kernel(training, training));
}

// The maximum-likelihood amplitude is the outputs' mean of yᵀK⁻¹y / N.
// Leave-one-out predicts y − K⁻¹y / diag K⁻¹.
GaussianProcess::OutputPrior GaussianProcess::fit(const Matrix<double>& inverse,
                                                  Matrix<double> values) {
    assert(inverse.rows() == values.rows());
    OutputPrior prior{std::vector<double>(values.columns()), 0, {values.rows(), values.columns()}};
    auto y = as_eigen(values);
    auto mean = as_eigen(prior.mean);
    mean = y.colwise().mean();
    y.rowwise() -= mean;
    const Matrix<double> solved = product(inverse, values);
    prior.amplitude = y.cwiseProduct(as_eigen(solved)).mean();
    y -= as_eigen(inverse).diagonal().asDiagonal().inverse() * as_eigen(solved);
    as_eigen(prior.leave_one_out) = (y.rowwise() + mean).cast<float>();
    return prior;
}

// With the amplitude r and the precisions W, the posterior mean is r·K·(r·K + W⁻¹)⁻¹·y.
Matrix<float> GaussianProcess::posterior_mean(const OutputPrior& prior, Observations observed,
                                              std::span<const Index> at) const {
    Matrix<double> result(std::ssize(at), std::ssize(prior.mean));
    if (!observed.points.empty()) {
        Matrix<double> covariance = kernel(observed.points, observed.points);
        as_eigen(covariance) *= prior.amplitude;
        as_eigen(covariance).diagonal() += as_eigen(observed.precisions).cwiseInverse().transpose();
        as_eigen(observed.values).rowwise() -= as_eigen(prior.mean);
        result = product(kernel(at, observed.points),
                         product(inverse_of_covariance(std::move(covariance)), observed.values));
        as_eigen(result) *= prior.amplitude;
    }
    as_eigen(result).rowwise() += as_eigen(prior.mean);
    return copy_of<float>(result.view());
}

}  // namespace latent
