#pragma once

#include "gmm/search/subsample.hpp"

namespace latent::gmm {

enum class Init { varied, k_means_plus_plus, random };

inline Strings names(Init /*tag*/) {
    return {"varied", "k-means++", "random"};
}

/// The initial mixture for EM. Varied starts cycle through several metrics by their `number`, since
/// each metric misleads k-means on different tables.
Mixture make_start(const Subsample& sample, const ModelSpec& spec, Init init, Index number,
                   Random random);

}  // namespace latent::gmm
