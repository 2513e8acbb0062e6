#pragma once

#include "gmm/em/problem.hpp"

/// Imputed and rounded values pile up, and would be taken for modes with valleys between.
namespace latent::gmm {

/// Draws each missing value from the mixture, given the rest of its row.  [N×(D+C)]
void draw_missing_values(Mixture mixture, Matrix<double>& rows, Random& random);

/// Spreads each Gaussian value uniformly over the interval that it may have been rounded from.
void jitter(const Problem& problem, Matrix<double>& rows, Random& random);

}  // namespace latent::gmm
