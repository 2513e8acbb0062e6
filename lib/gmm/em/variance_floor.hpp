#pragma once

#include "gmm/model/mixture.hpp"
#include "preprocess/summary.hpp"

/// The likelihood grows without bound as a component closes in on tied values, so variances have a
/// floor. It is a bound, not an addition: a fit that stays above it is the plain maximum-likelihood
/// one.
namespace latent::gmm {

struct Floor {
    static Floor of(std::span<const ColumnSummary> columns);

    /// The least variance of each column. It follows the column's unit, and the spacing of its
    /// values rather than their spread, which one distant group would inflate.
    std::vector<double> least;
    // When fits are compared, a component gets no credit for being narrow on tied values.

    /// Where ties are usual, fits are scored as if the floor were this: the square of half the gap
    /// between values. Empty if they are usual in no column.
    std::vector<double> coarse{};
    /// Elsewhere a component at the floor counts as having this variance, the column's own.
    std::vector<double> credited;
};

/// How a component met the floor.
struct Contact {
    void serialize(auto& archive) { archive(raised, by_rounding, windfall); }

    bool raised = false;
    bool by_rounding = false;  ///< the arithmetic cannot resolve so thin a direction
    double windfall = 0;       ///< the log-likelihood per row that it owes to the floor
};

/// Raises the covariance of component `k`, in every direction, to at least diag(least).
Contact raise_to_floor(Mixture& mixture, Index k, const Floor& floor, Type arithmetic);

}  // namespace latent::gmm
