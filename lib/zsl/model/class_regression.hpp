#pragma once

#include "base/text.hpp"
#include "math/stats/class_statistics.hpp"
#include "math/stats/gaussian_process.hpp"
#include "zsl/model/gaussians.hpp"

namespace latent::zsl {

/// What is regressed on the attributes of a class.
enum class GpTarget {
    means,               ///< all classes share one variance
    variances,           ///< and means
    squared_deviations,  ///< of its rows from the median class, in each unit
};
inline Strings names(GpTarget /*tag*/) {
    return {"means", "variances", "squared_deviations"};
}

struct KernelParams {
    auto operator<=>(const KernelParams&) const = default;  // NOLINT(modernize-use-nullptr)
    void serialize(auto& archive) { archive(scaling_power, rbf_gamma, nugget, gp_target); }

    double scaling_power = 0.5;  ///< see scaled_attributes()
    double rbf_gamma = 0.25;
    double nugget = 0.15;  ///< the variance of a class that its attributes do not explain
    GpTarget gp_target = GpTarget::means;
};

/// Centres the attributes on the `seen` classes, divides each by its deviation to this `power`, and
/// gives those classes a mean square length of 1. A constant column becomes zero.  [C×A] → [C×A]
Matrix<double> scaled_attributes(const Matrix<double>& attributes, std::span<const Index> seen,
                                 double power);

/// Gaussian-process regression from the attributes of a class to its Gaussian. With many rows, a
/// few or none, that is the posterior mean given the statistics of all classes.
class ClassRegression {
public:
    /// The `seen` classes set the amplitude, and the prior mean of each unit.
    ClassRegression(const Matrix<double>& attributes, std::span<const Index> seen,
                    const ClassStatistics& statistics, const KernelParams& params);

    Gaussians predict(const ClassStatistics& statistics) const;

    /// Each seen class as the others predict it.
    const Gaussians& leave_one_out() const { return leave_one_out_; }

    /// The mean of a class that nothing is known of.
    const std::vector<double>& prior_mean() const { return mean_prior_.mean; }

    /// The share of the variance of an unseen class's mean that is left after `count` rows.
    double unseen_weight(double count) const { return 1 / (1 + count * unseen_error_); }

private:
    /// Of the classes' rows about their own means, or about the median class.
    GaussianProcess::Observations log_variances(const ClassStatistics& statistics,
                                                std::span<const Index> classes,
                                                bool about_median) const;

    GaussianProcess process_;
    GpTarget target_;
    double variance_;          // within classes, averaged over the units
    double unseen_error_ = 0;  // the variance of a predicted mean, divided by variance_
    GaussianProcess::OutputPrior mean_prior_;
    GaussianProcess::OutputPrior variance_prior_;
    GaussianProcess::OutputPrior deviation_prior_;
    std::vector<double> median_;  // of the seen classes' means
    Gaussians leave_one_out_;
};

}  // namespace latent::zsl
