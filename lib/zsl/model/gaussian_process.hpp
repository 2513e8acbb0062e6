#pragma once

#include "base/text.hpp"
#include "zsl/model/class_statistics.hpp"
#include "zsl/model/gaussians.hpp"

namespace latent::zsl {

/// What the attributes of a class are taken to foretell.
enum class GpTarget {
    means,       ///< where it lies; all classes have the same variance
    variances,   ///< that, and its variances
    departures,  ///< how far its rows are from the typical class in each unit, but not on which
                 ///< side
};
inline Strings names(GpTarget /*tag*/) {
    return {"means", "variances", "squared_deviations"};
}

/// How the attributes of classes bear on their Gaussians.
struct KernelParams {
    auto operator<=>(const KernelParams&) const = default;  // NOLINT(modernize-use-nullptr)
    void serialize(auto& archive) { archive(power, rbf_gamma, nugget, gp_target); }

    double power = 0.5;       ///< each attribute is divided by its deviation to this power
    double rbf_gamma = 0.25;  ///< how fast likeness falls with distance: exp(−sharpness · d²)
    double nugget = 0.15;     ///< what is peculiar to a class, beside what its attributes explain
    GpTarget gp_target = GpTarget::means;
};

/// Attributes as points: the `seen` classes are centred, with a mean square length of 1. A column
/// that is the same for all of them tells nothing, and becomes zero.  [C×A] → [C×A]
Matrix<double> attribute_points(const Matrix<double>& attributes, std::span<const Index> seen,
                                double power);

/// A Gaussian process from the attributes of a class to its mean, and another to its log-variances.
///
/// One rule serves a class with many rows, a few, a share of some, or none: its Gaussian is the
/// posterior mean given the evidence on all classes.
class GaussianProcess {
public:
    /// The `seen` classes set the level and the amplitude for each unit.
    GaussianProcess(const Matrix<double>& attributes, std::span<const Index> seen,
                    const ClassStatistics& statistics, const KernelParams& kernel_params);

    Gaussians predict(const ClassStatistics& statistics) const;

    /// Each seen class as the others predict it.
    const Gaussians& left_out() const { return left_out_; }

    /// The share of the uncertainty about a class's mean that is left after `count` rows.
    double unseen_weight(double count) const { return 1 / (1 + count * unseen_error_); }

private:
    /// Noisy values for some classes. Their noise has variance 1 / weight.
    struct Readings {
        std::vector<Index> classes;
        std::vector<double> weights;
        Matrix<double> values;
    };
    struct Field {
        std::vector<double> level;      ///< [J]
        std::vector<double> amplitude;  ///< [J]
    };

    Readings means(const ClassStatistics& statistics, std::span<const Index> classes) const;
    Readings log_variances(const ClassStatistics& statistics, std::span<const Index> classes) const;
    Readings log_departures(const ClassStatistics& statistics,
                            std::span<const Index> classes) const;
    Matrix<double> kernel(std::span<const Index> rows, std::span<const Index> columns) const;
    static Field measure(Readings readings, const Matrix<double>& precision,
                         Matrix<float>& left_out);
    Matrix<float> regress(const Field& field, Readings readings) const;

    KernelParams kernel_params_;
    Matrix<double> points_;
    double kernel_scale_ = 1;
    double variance_ = 1;      // within classes, averaged over the units
    double unseen_error_ = 0;  // of an unseen class's mean, in those variances
    Field mean_field_;
    Field variance_field_;
    Field departure_field_;
    std::vector<double> typical_;  // the median of the seen classes' means
    Gaussians left_out_;
};

}  // namespace latent::zsl
