#pragma once

#include "vae/model.hpp"
#include "zsl/model/options.hpp"
#include "zsl/validation/cross_validation.hpp"

namespace latent::zsl {

/// What a recipe returns: a VAE for all seen classes, and what cross-validation chose for it.
struct Fit {
    vae::Model model;
    Record trace;
    Index epochs;
    CvScore score;
    Calibration calibration;  ///< for the Gaussian process
    Hyperparameters hyperparameters{};
    std::optional<LinearPrior> linear_prior{};  ///< of the paper's recipe
};

}  // namespace latent::zsl
