#pragma once

#include <cmath>
#include <map>
#include <optional>

#include "density/pairwise_kl.hpp"

namespace latent::density {

/// An equal-weight mixture of N univariate Gaussians, evaluated at S points in O(N + S).
///
/// A Gaussian is the convolution of two narrower ones:
///
///     N(z; μ, σ²) = ∫ N(z; g, 2h²) N(g; μ, σ² − 2h²) dg
///
/// If σ ≥ 2h, a sum over points g that are h apart gives this to eight digits. So the second
/// factors are added up on a grid, one for each octave of σ, and a point z reads the cells near it.
class GriddedMixture {
public:
    /// The marginal of one unit. It stays empty if the grids would be too large.
    GriddedMixture(const DiagonalGaussians& components, Index unit);

    /// Nothing where the density is so low that the truncated tails might matter.
    std::optional<double> log_density(double z) const;
    Index cells() const { return cells_; }

private:
    struct Grid {
        double spacing;
        double min = HUGE_VAL;  ///< of the means
        double max = -HUGE_VAL;
        std::vector<double> cells{};

        double coordinate(double z) const;
    };

    std::map<int, Grid> grids_;
    Index cells_ = 0;
    double min_density_ = 0;
};

}  // namespace latent::density
