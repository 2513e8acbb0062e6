#pragma once

#include "gmm/sample.hpp"

namespace latent::gmm {

/// A start with `count` further components, which come last. Each is half of a component that lies
/// loosely on its rows, or is born among rows that are explained badly.
Mixture grown(const Sample& sample, const Mixture& mixture, Index count, Random& random);

}  // namespace latent::gmm
