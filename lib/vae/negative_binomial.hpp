#pragma once

#include "table/counts.hpp"
#include "vae/likelihood.hpp"

namespace latent::vae {

/// Counts with mean μ = size factor · exp(output) and variance μ + μ²/θ, where θ is learnt for each
/// column. Drawn rows take their size factor from `depth`, and expected rows have the typical one.
std::unique_ptr<Likelihood> negative_binomial(Index width, Depth depth);

}  // namespace latent::vae
