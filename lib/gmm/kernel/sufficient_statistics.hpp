#pragma once

#include <array>

#include "gmm/model/mixture.hpp"
#include "math/linear_algebra.hpp"

namespace latent::gmm {

/// The sufficient statistics of a set of rows. Those of disjoint sets add, so one type serves
/// threads, blocks and ranks. Below, r is a component's responsibility for a row x times the row's
/// weight, and d = x − the component's centre.
struct SufficientStats {
    SufficientStats() = default;
    /// Zero, shaped for `mixture`.
    explicit SufficientStats(const Mixture& mixture)
        : support(mixture.components()),
          mass(mixture.components()),
          own_mass(mixture.components()),
          sums(mixture.components(), mixture.dimensions()),
          squares(mixture.components(), mixture.covariances.columns()),
          counts(mixture.components(), mixture.categories.total_levels()) {}

    /// Every number, in a fixed order.
    std::array<std::span<double>, 9> parts() {
        return {{{&log_likelihood, 1},
                 {&classification_entropy, 1},
                 {&noise_mass, 1},
                 support,
                 mass,
                 own_mass,
                 sums.values(),
                 squares.values(),
                 counts.values()}};
    }
    void add(SufficientStats& other) {
        const auto from = other.parts();
        for (std::size_t i = 0; const auto part : parts()) add_scaled(part, 1, from[i++]);
    }
    void serialize(auto& archive) {
        archive(log_likelihood, classification_entropy, noise_mass, support, mass, own_mass, sums,
                squares, counts);
    }

    double log_likelihood = 0;
    double classification_entropy = 0;  ///< ICL's penalty: −Σ weight · log max responsibility
    double noise_mass = 0;
    std::vector<double> support;   ///< the mass if every weight were 1  [K]
    std::vector<double> mass;      ///< Σ r  [K]
    std::vector<double> own_mass;  ///< Σ r · responsibility: the mass, if nothing overlaps  [K]
    Matrix<double> sums;           ///< Σ r·d  [K×D]
    Matrix<double> squares;  ///< the lower triangle of Σ r·d·dᵀ [K×D²], or Σ r·d² [K×D]
    Matrix<double> counts;   ///< Σ r over the rows that have a level  [K × total levels]
};

}  // namespace latent::gmm
