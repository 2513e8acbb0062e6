#pragma once

#include "gmm/copula/copula.hpp"

namespace latent::gmm {

struct DrawnRows {
    Array rows;
    std::vector<std::int32_t> clusters;  ///< −1 for the noise
};

/// The given rows of a sample, each of which depends only on the seed and its number. The copula
/// must have the `cluster`.
DrawnRows draw_rows(const Copula& copula, Index seed, IndexRange rows,
                    std::optional<Index> cluster = {});

}  // namespace latent::gmm
