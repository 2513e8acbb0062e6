#pragma once

#include "gmm/search/subsample.hpp"

/// The moves of the search. Each makes a new start for EM from a fitted mixture.
namespace latent::gmm {

/// Appends `count` components, each by a split move or a birth move.
Mixture add_components(const Subsample& sample, const Mixture& mixture, Index count,
                       Random& random);

/// The merge move: merges the `count` pairs that lose the least likelihood, but never two classes.
Mixture merge_components(const Subsample& sample, Mixture mixture, Index count);

Mixture remove_components(const Mixture& mixture, std::span<const Index> removed);

}  // namespace latent::gmm
