#pragma once

#include "density/latent_spec.hpp"
#include "density/pairwise_kl.hpp"

namespace latent::density {

/// log Σ weight · density at each point, over some of the units, with every component summed.
/// The points have only those units. Without `log_weights` all weigh 1/N.  [S×units], [N×J] → [S]
std::vector<double> log_mixture(const LatentSpec& latent_spec, IndexRange units,
                                MatrixView<const float> points, const DiagonalGaussians& components,
                                std::span<const float> log_weights = {});

}  // namespace latent::density
