#pragma once

#include "gmm/search/subsample.hpp"

namespace latent::gmm {

enum class Init { varied, k_means_plus_plus, random };

inline Strings names(Init /*tag*/) {
    return {"varied", "k-means++", "random"};
}

/// A mixture from which EM can start. Varied starts take turns, by their `number`, among several
/// ways of measuring distance, since k-means is misled by a different table in each.
Mixture make_start(const Sample& sample, Covariance model, Index components, Init init,
                   Index number, Random random);

}  // namespace latent::gmm
