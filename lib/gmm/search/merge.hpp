#pragma once

#include "gmm/search/subsample.hpp"

namespace latent::gmm {

/// A start with `count` fewer components: the pairs whose merging loses least likelihood are
/// merged. Two classes never are.
Mixture shrunk(const Sample& sample, Mixture mixture, Index count);

/// A start without those components.
Mixture without(const Mixture& mixture, std::span<const Index> unwanted);

}  // namespace latent::gmm
