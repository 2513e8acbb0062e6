#pragma once

#include "vae/likelihood.hpp"

namespace latent::vae {

/// Cross-entropy on values that `scaling` takes to [0, 1]; the decoder gives logits. Rows are drawn
/// as 0 and 1 if the data was `binary`, and otherwise as grey levels without noise.
std::unique_ptr<Likelihood> bernoulli(const Scaling& scaling, bool binary);

}  // namespace latent::vae
