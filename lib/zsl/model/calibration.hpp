#pragma once

#include "math/record.hpp"
#include "zsl/validation/cross_validation.hpp"

namespace latent::zsl {

/// Rows lie further from the predicted Gaussian of an unseen class than from the measured one of a
/// seen class. This makes up for that, and for Gaussians being too sure of themselves.
struct Calibration {
    /// A class's log-probability, but for a constant. `doubt` is 1 if it is unseen and 0 if seen.
    double log_odds(double cost, double unseen_weight) const {
        return (unseen_weight * unseen_bias - cost / (1 + unseen_weight * (variance_scale - 1))) /
               temperature;
    }

    void serialize(auto& archive) { archive(unseen_bias, variance_scale, temperature); }
    Record save() const;
    static Calibration load(const Record& record);

    double unseen_bias = 0;
    double variance_scale = 1;
    double temperature = 1;
};

/// The costs of all classes for a fold's test rows.
using FoldCosts = Matrix<float>;

/// Accuracies are means over the classes.
struct CvScore {
    double score() const { return (unseen_accuracy + harmonic_mean) / 2; }
    /// Whether the gain in merit is more than its standard error, which comes from the classes.
    bool clearly_beats(const CvScore& other) const;
    void serialize(auto& archive) {
        archive(unseen_accuracy, harmonic_mean, calibration, class_accuracies);
    }

    double unseen_accuracy = 0;  ///< among the unseen classes alone
    double harmonic_mean = 0;    ///< among all, with the calibration
    Calibration calibration{};
    std::vector<double> class_accuracies{};  ///< of each class that was held out, among the unseen
};

/// Finds the handicap, and perhaps the inflation, with the best harmonic mean on the first folds.
CvScore evaluate_folds(const ClassCrossValidation& cv, std::span<const FoldCosts> fold_costs,
                       bool fit_variance_scale = true);

/// The same, and then the temperature that makes the true classes likeliest.
CvScore calibrate(const ClassCrossValidation& cv, std::span<const FoldCosts> fold_costs,
                  bool fit_variance_scale = true);

}  // namespace latent::zsl
