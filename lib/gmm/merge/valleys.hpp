#pragma once

#include <vector>

#include "gmm/search/subsample.hpp"

namespace latent::gmm {

/// What the rows say of each pair of components.
///
/// The rows of a pair are projected on its linear discriminant. Every projection of a log-concave
/// population, such as a Gaussian or a uniform box, is log-concave (Prékopa), so between the two
/// means its density is at least the geometric interpolation of the densities at the means. A
/// valley is an interval with fewer rows than that. Unlike a dip below the lower mode, this also
/// shows a small cluster on the flank of a large one.
struct Valleys {
    /// An upper confidence bound on the rows in the emptiest interval, over the number
    /// interpolated. Near 0 for distant components, and about 1 or more without a valley.  [K×K]
    Matrix<double> heights;
    /// Σ rᵢ rⱼ, the rows that two components share. Where they share none it is still positive,
    /// and falls with their distance.  [K×K]
    Matrix<double> overlaps;
    std::vector<double> sizes;          ///< the sample's rows in each component  [K]
    std::vector<double> log_densities;  ///< the mixture's, averaged over those rows  [K]
};

Valleys measure_valleys(const Subsample& sample, const Mixture& mixture);

}  // namespace latent::gmm
