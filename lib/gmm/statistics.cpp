#include "gmm/statistics.hpp"

#include <functional>

namespace latent::gmm {

Statistics::Statistics(const Mixture& mixture)
    : support(mixture.components()),
      mass(mixture.components()),
      sums(mixture.components(), mixture.dimensions()),
      squares(mixture.components(), mixture.covariances.columns()) {}

void Statistics::clear() {
    log_likelihood = doubt = noise_mass = 0;
    std::ranges::fill(support, 0);
    std::ranges::fill(mass, 0);
    std::ranges::fill(sums.values(), 0);
    std::ranges::fill(squares.values(), 0);
}

Statistics& Statistics::operator+=(const Statistics& other) {
    const auto add = [](std::span<double> to, std::span<const double> from) {
        std::ranges::transform(to, from, to.begin(), std::plus());
    };
    log_likelihood += other.log_likelihood;
    doubt += other.doubt;
    noise_mass += other.noise_mass;
    add(support, other.support);
    add(mass, other.mass);
    add(sums.values(), other.sums.values());
    add(squares.values(), other.squares.values());
    return *this;
}

}  // namespace latent::gmm
