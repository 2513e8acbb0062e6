#pragma once

#include "zsl/validation/fit.hpp"

namespace latent::zsl {

/// The default recipe: a linear VAE by PCA, shrinkage LDA and metric fine-tuning.
Fit fit_linear(const ClassCrossValidation& cv, const Options& options, Progress& progress);

}  // namespace latent::zsl
