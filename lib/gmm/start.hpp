#pragma once

#include "gmm/em.hpp"
#include "math/random.hpp"

namespace latent::gmm {

enum class Init { k_means_plus_plus, random };

inline Strings names(Init /*tag*/) {
    return {"k-means++", "random"};
}

/// A mixture from which EM can start, made from a sample of the rows in standardised units.
/// `distinct` lists one different row for each component, in case the sample misses them.
Mixture make_start(const Problem& problem, std::span<const ColumnSummary> columns,
                   std::span<const Index> distinct, Init init, Random random);

}  // namespace latent::gmm
