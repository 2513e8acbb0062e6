#pragma once

#include "gmm/search/subsample.hpp"

/// Starts for EM: from k-means, or by a move from a fitted mixture.
namespace latent::gmm {

enum class Init { varied, k_means_plus_plus, random };

inline Strings names(Init /*tag*/) {
    return {"varied", "k-means++", "random"};
}

/// The initial mixture for EM. Varied starts cycle through several metrics by their `number`, since
/// each metric misleads k-means on different tables.
Mixture make_start(const Subsample& sample, const ModelSpec& spec, Init init, Index number,
                   Random random);

/// Appends `count` components, each by a split move or a birth move.
Mixture add_components(const Subsample& sample, const Mixture& mixture, Index count,
                       Random& random);

/// The merge move: merges the `count` pairs that lose the least likelihood, but never two classes.
Mixture merge_components(const Subsample& sample, Mixture mixture, Index count);

Mixture remove_components(const Mixture& mixture, std::span<const Index> removed);

}  // namespace latent::gmm
