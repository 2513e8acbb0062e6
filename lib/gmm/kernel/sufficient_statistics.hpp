#pragma once

#include <array>

#include "gmm/model/mixture.hpp"

namespace latent::gmm {

/// What EM needs to know about some rows. The statistics of separate rows add, so one accumulator
/// serves threads, blocks and ranks. With r the responsibility of a component for a row x, times
/// the row's weight, and d = x − the component's centre:
struct Statistics {
    Statistics() = default;
    /// Zero, shaped for `mixture`.
    explicit Statistics(const Mixture& mixture);

    void clear();
    /// Every number, in a fixed order.
    std::array<std::span<double>, 7> parts();
    void serialize(auto& archive) {
        archive(log_likelihood, doubt, noise_mass, support, mass, sums, squares);
    }

    double log_likelihood = 0;
    double doubt = 0;  ///< −Σ weight · log of the row's greatest responsibility
    double noise_mass = 0;
    std::vector<double> support;  ///< the mass if every weight were 1  [K]
    std::vector<double> mass;     ///< Σ r  [K]
    Matrix<double> sums;          ///< Σ r·d  [K×D]
    Matrix<double>
        squares;  ///< Σ r·d·dᵀ, of which the lower triangle counts [K×D²], or Σ r·d² [K×D]
};

}  // namespace latent::gmm
