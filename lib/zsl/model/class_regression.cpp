#include "zsl/model/class_regression.hpp"

#include <cmath>
#include <numeric>

#include "math/eigen.hpp"
#include "table/views.hpp"

namespace latent::zsl {
namespace {

/// Pseudo-labels make counts fractional. A class with less says nothing of its mean, or variance.
constexpr double least_count_for_mean = 0.01;
constexpr double least_count_for_variance = 1.5;

std::vector<double> column_medians(const Matrix<double>& rows) {
    std::vector<double> medians;
    std::vector<double> column(rows.rows());
    for (Index j = 0; j < rows.columns(); ++j) {
        for (Index i = 0; i < rows.rows(); ++i) column[i] = rows(i, j);
        std::ranges::sort(column);
        medians.push_back(
            std::midpoint(column[(column.size() - 1) / 2], column[column.size() / 2]));
    }
    return medians;
}

}  // namespace

Matrix<double> scaled_attributes(const Matrix<double>& attributes, std::span<const Index> seen,
                                 double power) {
    const Eigen::ArrayXXd known = as_eigen(take(attributes, seen));
    Matrix<double> scaled(attributes.rows(), attributes.columns());
    double total = 0;
    for (Index a = 0; a < scaled.columns(); ++a) {
        const auto column = known.col(a);
        if (column.minCoeff() == column.maxCoeff()) continue;
        const double centre = column.mean();
        const double variance = (column - centre).square().mean();
        const double factor = std::pow(variance, -power / 2);
        total += variance * factor * factor;
        as_eigen(scaled).col(a) = (as_eigen(attributes).col(a).array() - centre) * factor;
    }
    if (total > 0) as_eigen(scaled) /= std::sqrt(total);
    return scaled;
}

ClassRegression::ClassRegression(const Matrix<double>& attributes, std::span<const Index> seen,
                                 const ClassStatistics& statistics, const KernelParams& params)
    : process_(scaled_attributes(attributes, seen, params.scaling_power), seen, params.rbf_gamma,
               params.nugget),
      target_(params.gp_target),
      variance_(as_eigen(statistics.pooled_variances(seen)).mean()) {
    const Matrix<double> inverse = process_.inverse_kernel(seen);
    const Index count = inverse.rows();
    mean_prior_ = GaussianProcess::fit(inverse, take(statistics.mean, seen));
    unseen_error_ =
        mean_prior_.amplitude / variance_ * as_eigen(inverse).diagonal().cwiseInverse().mean();
    if (target_ == GpTarget::means) {
        const double shared = std::log(variance_);
        variance_prior_.mean.assign(statistics.width(), shared);
        variance_prior_.leave_one_out = {count, statistics.width(), static_cast<float>(shared)};
    } else {
        variance_prior_ =
            GaussianProcess::fit(inverse, log_variances(statistics, seen, false).values);
    }
    const double typical_kl =
        (as_eigen(variance_prior_.mean).mean() - Gaussians::exact_log_variance) *
        static_cast<double>(statistics.width()) / 2;
    leave_one_out_ = {mean_prior_.leave_one_out, variance_prior_.leave_one_out,
                      static_cast<float>(typical_kl)};
    if (target_ != GpTarget::squared_deviations) return;

    median_ = column_medians(take(statistics.mean, seen));
    deviation_prior_ = GaussianProcess::fit(inverse, log_variances(statistics, seen, true).values);
    leave_one_out_.log_variance = deviation_prior_.leave_one_out;
    as_eigen(leave_one_out_.mean).rowwise() = as_eigen(median_).cast<float>();
}

Gaussians ClassRegression::predict(const ClassStatistics& statistics) const {
    const auto all = first_indices(statistics.classes());
    const auto with_mean = statistics.classes_above(least_count_for_mean);
    GaussianProcess::Observations means{with_mean, take(statistics.count, with_mean),
                                        take(statistics.mean, with_mean)};
    for (double& precision : means.precisions) precision /= variance_;
    auto with_variance = statistics.classes_above(least_count_for_variance);
    if (target_ == GpTarget::means) with_variance.clear();
    Gaussians result{process_.posterior_mean(mean_prior_, means, all),
                     process_.posterior_mean(variance_prior_,
                                             log_variances(statistics, with_variance, false), all),
                     leave_one_out_.baseline};
    if (target_ != GpTarget::squared_deviations) return result;

    // A class without rows is centred on the median, and that estimate counts as one row.
    const Matrix<float> deviations = process_.posterior_mean(
        deviation_prior_, log_variances(statistics, with_variance, true), all);
    for (const Index c : all) {
        const auto share = static_cast<float>(1 / (1 + statistics.count[c]));
        auto mean = as_eigen(result.mean.row(c));
        auto log_variance = as_eigen(result.log_variance.row(c));
        mean = (1 - share) * mean + share * as_eigen(median_).cast<float>();
        log_variance = (1 - share) * log_variance + share * as_eigen(deviations.row(c));
    }
    return result;
}

// With ν degrees of freedom, log s² has a variance of about 2/ν.
GaussianProcess::Observations ClassRegression::log_variances(const ClassStatistics& statistics,
                                                             std::span<const Index> classes,
                                                             bool about_median) const {
    const double jitter = 1e-4 * variance_;  // a unit may be constant within a class
    Matrix<double> values = take(statistics.scatter, classes);
    std::vector<double> precisions;
    for (Index i = 0; i < values.rows(); ++i) {
        const double nu = statistics.count[classes[i]] - 1;
        precisions.push_back(nu / 2);
        for (double& value : values.row(i))
            value = std::log(nu > 0 ? value / nu + jitter : variance_);
        if (!about_median) continue;
        const auto offset = as_eigen(statistics.mean.row(classes[i])) - as_eigen(median_);
        auto row = as_eigen(values.row(i));
        row = (row.array().exp() + offset.array().square()).log();
    }
    return {{classes.begin(), classes.end()}, precisions, values};
}

}  // namespace latent::zsl
