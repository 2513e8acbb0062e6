#pragma once

#include "gmm/search/subsample.hpp"

namespace latent::gmm {

/// A start with `count` further components, which come last. Each is half of a component that lies
/// loosely on its rows, or is born about a row: as often one that is explained badly as any.
Mixture grown(const Sample& sample, const Mixture& mixture, Index count, Random& random);

}  // namespace latent::gmm
