#pragma once

#include "gmm/mixture.hpp"
#include "table/summary.hpp"

/// The likelihood grows without bound as a component closes in on tied values, so variances have a
/// floor. It is a bound, not an addition: a fit that stays above it is the plain maximum-likelihood
/// one.
namespace latent::gmm {

/// The least variance of a column. It follows the column's unit, and the spacing of its values
/// rather than their spread, which one distant group would inflate.
double variance_floor(const ColumnSummary& column);

enum class Bound {
    free,
    floor,     ///< raised to the floor
    rounding,  ///< raised because the arithmetic cannot resolve so thin a direction
};

/// Raises the covariance of component `k`, in every direction, to at least diag(floor).
Bound raise_to_floor(Mixture& mixture, Index k, std::span<const double> floor, Type arithmetic);

}  // namespace latent::gmm
