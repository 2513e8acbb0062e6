#pragma once

#include "math/record.hpp"
#include "zsl/validation/cross_validation.hpp"

namespace latent::zsl {

/// Rows lie further from the predicted Gaussian of an unseen class than from the measured one of a
/// seen class. This makes up for that, and for Gaussians being too sure of themselves.
struct Calibration {
    /// A class's log-probability, but for a constant. `doubt` is 1 if it is unseen and 0 if seen.
    double log_odds(double cost, double doubt) const {
        return (doubt * handicap - cost / (1 + doubt * (inflation - 1))) / temperature;
    }

    void serialize(auto& archive) { archive(handicap, inflation, temperature); }
    Record save() const;
    static Calibration load(const Record& record);

    double handicap = 0;
    double inflation = 1;
    double temperature = 1;
};

/// The costs of all classes for a fold's test rows.
using Trial = Matrix<float>;

/// Accuracies are means over the classes.
struct Verdict {
    double merit() const { return (unseen_accuracy + harmonic_mean) / 2; }
    /// Whether the gain in merit is more than its standard error, which comes from the classes.
    bool clearly_beats(const Verdict& other) const;
    void serialize(auto& archive) {
        archive(unseen_accuracy, harmonic_mean, calibration, class_accuracies);
    }

    double unseen_accuracy = 0;  ///< among the unseen classes alone
    double harmonic_mean = 0;    ///< among all, with the calibration
    Calibration calibration{};
    std::vector<double> class_accuracies{};  ///< of each class that was held out, among the unseen
};

/// Finds the handicap, and perhaps the inflation, with the best harmonic mean on the first folds.
Verdict judge(const Study& study, std::span<const Trial> trials, bool may_inflate = true);

/// The same, and then the temperature that makes the true classes likeliest.
Verdict calibrate(const Study& study, std::span<const Trial> trials, bool may_inflate = true);

}  // namespace latent::zsl
