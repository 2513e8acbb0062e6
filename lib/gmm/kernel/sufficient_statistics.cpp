#include "gmm/kernel/sufficient_statistics.hpp"

namespace latent::gmm {

Statistics::Statistics(const Mixture& mixture)
    : support(mixture.components()),
      mass(mixture.components()),
      sums(mixture.components(), mixture.dimensions()),
      squares(mixture.components(), mixture.covariances.columns()) {}

void Statistics::clear() {
    for (const auto part : parts()) std::ranges::fill(part, 0);
}

std::array<std::span<double>, 7> Statistics::parts() {
    return {{{&log_likelihood, 1},
             {&doubt, 1},
             {&noise_mass, 1},
             support,
             mass,
             sums.values(),
             squares.values()}};
}

}  // namespace latent::gmm
