#include "math/stats/gaussian_process.hpp"

#include <cassert>
#include <cmath>
#include <numeric>

#include "base/error.hpp"
#include "math/linear_algebra.hpp"

namespace latent {
namespace {

double gp_average(std::span<const double> values) {
    return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

std::vector<double> gp_square_lengths(const Matrix<double>& rows) {
    std::vector<double> lengths(rows.rows());
    for (Index i = 0; i < rows.rows(); ++i) {
        for (const double value : rows.row(i)) lengths[i] += value * value;
    }
    return lengths;
}

}  // namespace

GaussianProcess::GaussianProcess(Matrix<double> points, std::span<const Index> training,
                                 double rbf_gamma, double nugget)
    : points_(std::move(points)), rbf_gamma_(rbf_gamma), nugget_(nugget) {
    constexpr double least_variance = 1e-3;  // a wide kernel is nearly constant
    const double variance = 1 + nugget / static_cast<double>(training.size()) -
                            gp_average(kernel(training, training).values());
    scale_ = 1 / std::max(variance, least_variance);
}

Matrix<double> GaussianProcess::kernel(std::span<const Index> rows,
                                       std::span<const Index> columns) const {
    const Matrix<double> left = take(points_, rows);
    const Matrix<double> right = take(points_, columns);
    const auto left_lengths = gp_square_lengths(left);
    const auto right_lengths = gp_square_lengths(right);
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

// The maximum-likelihood amplitude is yᵀK⁻¹y / N, and the leave-one-out prediction is
// y − K⁻¹y / diag K⁻¹.
GaussianProcess::OutputPrior GaussianProcess::fit(const Matrix<double>& inverse,
                                                  Matrix<double> values) {
    assert(inverse.rows() == values.rows());
    const auto size = static_cast<double>(values.rows());
    OutputPrior prior{std::vector<double>(values.columns()),
                      std::vector<double>(values.columns()),
                      {values.rows(), values.columns()}};
    for (Index j = 0; j < values.columns(); ++j) {
        for (Index i = 0; i < values.rows(); ++i) prior.mean[j] += values(i, j) / size;
        for (Index i = 0; i < values.rows(); ++i) values(i, j) -= prior.mean[j];
    }
    const Matrix<double> solved = product(inverse, values);
    for (Index i = 0; i < values.rows(); ++i) {
        for (Index j = 0; j < values.columns(); ++j) {
            prior.amplitude[j] += values(i, j) * solved(i, j) / size;
            const double error = solved(i, j) / inverse(i, i);
            prior.leave_one_out(i, j) = static_cast<float>(prior.mean[j] + values(i, j) - error);
        }
    }
    // Amplitudes shrink towards their average: new points also differ in outputs in which the
    // training points do not.
    constexpr double own_share = 0.3;
    const double average = gp_average(prior.amplitude);
    for (double& value : prior.amplitude) value = own_share * value + (1 - own_share) * average;
    return prior;
}

// For an output of amplitude r the posterior mean is r·K·(r·K + W⁻¹)⁻¹·y. With W^½·K·W^½ = Qᵀ·E·Q
// that is K·W^½·Qᵀ · r/(1 + r·E) · Q·W^½·y, so one decomposition serves all outputs.
Matrix<float> GaussianProcess::posterior_mean(const OutputPrior& prior, Observations observed,
                                              std::span<const Index> at) const {
    const Index known = std::ssize(observed.points);
    const Index outputs = std::ssize(prior.mean);
    Matrix<double> result(std::ssize(at), outputs);
    if (known > 0) {
        Matrix<double> basis = kernel(observed.points, observed.points);
        const auto weigh_columns = [&] {
            for (Index i = 0; i < known; ++i) {
                for (Index k = 0; k < known; ++k) basis(i, k) *= std::sqrt(observed.precisions[k]);
            }
        };
        weigh_columns();
        for (Index i = 0; i < known; ++i) {
            for (double& value : basis.row(i)) value *= std::sqrt(observed.precisions[i]);
            add_scaled(observed.values.row(i), -1, prior.mean);
        }
        const auto eigenvalues = eigen_decompose(basis);
        weigh_columns();
        Matrix<double> projected = product(basis, observed.values);
        for (Index i = 0; i < known; ++i) {
            for (Index j = 0; j < outputs; ++j)
                projected(i, j) *=
                    prior.amplitude[j] / (1 + prior.amplitude[j] * std::max(eigenvalues[i], 0.0));
        }
        result = product(kernel(at, observed.points), product(basis, projected, Transpose::left));
    }
    for (Index i = 0; i < result.rows(); ++i) add_scaled(result.row(i), 1, prior.mean);
    return copy_of<float>(result.view());
}

}  // namespace latent
