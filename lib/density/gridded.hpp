#pragma once

#include <cmath>
#include <map>
#include <optional>

#include "density/pairwise_kl.hpp"

namespace latent::density {

/// The mean of many Gaussians on a line, in a form that costs N + S to evaluate, not N · S.
///
/// A Gaussian is the convolution of two narrower ones:
///
///     N(z; μ, σ²) = ∫ N(z; g, 2h²) N(g; μ, σ² − 2h²) dg
///
/// If σ ≥ 2h, a sum over points g that are h apart gives this to eight digits. So the second
/// factors are added up on a grid, one for each octave of σ, and a point z reads the cells near it.
class GriddedMixture {
public:
    /// That of one unit. It stays empty if its Gaussians are too narrow for the range of their
    /// means.
    GriddedMixture(const DiagonalGaussians& components, Index unit);

    /// Nothing where the density is so low that the tails which were cut off might matter.
    std::optional<double> log_density(double z) const;

private:
    struct Grid {
        double spacing;
        double least = HUGE_VAL;  ///< of its means
        double most = -HUGE_VAL;
        std::vector<double> cells{};

        double place(double z) const;
    };

    std::map<int, Grid> grids_;
    double floor_ = 0;
};

}  // namespace latent::density
