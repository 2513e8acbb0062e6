#pragma once

#include "gmm/fit.hpp"

/// The messages about a fit, and its stored form.
namespace latent::gmm {

void report_fit(const Fit& fit, const FitOptions& options, Progress& progress);

/// The model, with its settings, diagnostics and candidates.
Record save_fit(const Fit& fit, const FitOptions& options);

}  // namespace latent::gmm
