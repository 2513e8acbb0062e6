#pragma once

#include "gmm/fit.hpp"

/// What is said and stored about a fit.
namespace latent::gmm {

void report_fit(const Fit& fit, const FitOptions& options, Progress& progress);

/// The model, and how it was reached.
Record save_fit(const Fit& fit, const FitOptions& options);

}  // namespace latent::gmm
