#pragma once

#include <array>

#include "gmm/kernel/density.hpp"
#include "gmm/kernel/sufficient_statistics.hpp"

namespace latent::gmm {

/// A mixture whose components share one covariance matrix, as in linear discriminant analysis. With
/// m the overall mean, log (π N(x; μ, Σ)) is log N(x; m, Σ) plus a linear function of x, and the
/// pooled scatter is the total scatter less that of the means. So a row costs D² + K·D, not K·D².
struct TiedDensity {
    /// None if this form does not apply, saves nothing, or would lose precision. The covariances of
    /// a start may differ, and are pooled.
    static std::optional<TiedDensity> of(const Mixture& mixture, Type arithmetic,
                                         DensityOptions options);

    /// Shaped for `discriminants` and for `whole`.
    std::array<SufficientStats, 2> zero_stats() const;
    /// The statistics for the mixture, in which every component has the pooled covariance.
    SufficientStats combine(SufficientStats linear, const SufficientStats& total) const;

    AnyDensity discriminants;  ///< the linear functions
    AnyDensity whole;          ///< N(m, Σ)
    Matrix<double> precision;  ///< Σ⁻¹
    double log_peak;           ///< log N(m; m, Σ)
};

}  // namespace latent::gmm
