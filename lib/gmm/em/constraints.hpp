#pragma once

#include "gmm/model/mixture.hpp"

namespace latent::gmm {

/// Turns each component's own covariance into the likeliest that the mixture's model allows
/// (Celeux and Govaert). This is all that tells the models apart. Where there is no closed form it
/// improves on `previous`, which is enough for EM to climb.
void constrain(Mixture& mixture, const Mixture& previous);

}  // namespace latent::gmm
