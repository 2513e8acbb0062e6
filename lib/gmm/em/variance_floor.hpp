#pragma once

#include "gmm/model/mixture.hpp"
#include "preprocess/summary.hpp"

/// The likelihood is unbounded as a component collapses onto tied values, so variances have a
/// floor. It is a bound, not an added term: a fit above it is the plain maximum-likelihood one.
namespace latent::gmm {

struct VarianceFloor {
    static VarianceFloor of(std::span<const ColumnSummary> columns);

    /// The minimum variance of each column. It follows the spacing of the values rather than their
    /// spread, which one distant cluster would inflate.
    std::vector<double> minimum;
    /// If a column has many ties, fits are compared under this floor: (spacing / 2)². Else empty.
    std::vector<double> for_ties{};
    /// In other columns a component at the floor is compared as if it had the column's variance.
    std::vector<double> reference;
    /// The fit is only a start for another, and is compared under `for_ties`. So float32 is precise
    /// enough if it resolves that floor.
    bool is_preliminary = false;
};

struct FloorStatus {
    void serialize(auto& archive) { archive(raised, by_rounding, floor_gain); }

    bool raised = false;
    bool by_rounding = false;  ///< the arithmetic cannot resolve so thin a direction
    double floor_gain = 0;     ///< log-likelihood per row at the floor, minus that at `reference`
};

/// Raises the covariance of component `k`, in every direction, to at least diag(minimum).
FloorStatus raise_to_floor(Mixture& mixture, Index k, const VarianceFloor& floor, Type arithmetic);

}  // namespace latent::gmm
