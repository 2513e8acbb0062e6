#pragma once

#include "vae/likelihood.hpp"

namespace latent::vae {

/// Independent Gaussians about the decoder's output, with variance floor + exp(s) in scaled units.
/// s is learnt for each column, or is a second half of the decoder's output.
std::unique_ptr<Likelihood> gaussian(const Scaling& scaling, Variance variance,
                                     const std::vector<double>& floor);

}  // namespace latent::vae
