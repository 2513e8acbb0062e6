#pragma once

#include "density/latent_spec.hpp"
#include "density/pairwise_kl.hpp"

namespace latent::density {

/// A mixture's log density at each point, marginal over `units`, as a direct sum over components.
/// The points have only those units. The default weights are 1/N.  [S×units], [N×J] → [S]
std::vector<double> log_mixture(const LatentSpec& spec, IndexRange units,
                                MatrixView<const float> points, const DiagonalGaussians& components,
                                std::span<const float> log_weights = {});

}  // namespace latent::density
