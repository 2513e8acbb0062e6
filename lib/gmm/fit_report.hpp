#pragma once

#include "gmm/fit.hpp"

/// What is said and stored about a fit.
namespace latent::gmm {

/// Of those that are set aside, and without `noise` of one that has strays.
void warn_of_columns(const Summary& summary, const CollinearColumns& collinear,
                     const Schema& schema, bool noise, Progress& progress);

void report_fit(const Fit& fit, const FitOptions& options, Progress& progress);

/// The model, and how it was reached.
Record save_fit(const Fit& fit, const FitOptions& options);

}  // namespace latent::gmm
