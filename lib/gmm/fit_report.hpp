#pragma once

#include "gmm/fit.hpp"

/// The messages about a fit, and its stored form.
namespace latent::gmm {

/// Warns of columns that are set aside and, without `noise`, of one that has extreme outliers.
void warn_of_columns(const Summary& summary, const CollinearColumns& collinear,
                     const Schema& schema, bool noise, Progress& progress);

void report_fit(const Fit& fit, const FitOptions& options, Progress& progress);

/// The model, with its settings, diagnostics and candidates.
Record save_fit(const Fit& fit, const FitOptions& options);

}  // namespace latent::gmm
