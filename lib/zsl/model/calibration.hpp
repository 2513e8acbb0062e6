#pragma once

namespace latent::zsl {

/// Rows lie further from the predicted Gaussian of an unseen class than from the fitted one of a
/// seen class. Calibrated stacking (Chao et al. 2016) corrects that with a bias, and temperature
/// scaling corrects overconfidence.
struct Calibration {
    /// A class's log-probability, up to a constant. Its weight is 1 if it is unseen and 0 if seen.
    double log_odds(double cost, double unseen_weight) const {
        return (unseen_weight * unseen_bias - cost / (1 + unseen_weight * (variance_scale - 1))) /
               temperature;
    }

    void serialize(auto& archive) { archive(unseen_bias, variance_scale, temperature); }

    double unseen_bias = 0;
    double variance_scale = 1;  ///< of unseen classes
    double temperature = 1;
};

}  // namespace latent::zsl
