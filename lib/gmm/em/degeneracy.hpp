#pragma once

#include "gmm/em/m_step.hpp"

namespace latent::gmm {

/// Diagnoses components that have few rows for their parameters. Some small set of rows always lies
/// nearly on a plane, and a thorough search finds it: a spurious maximum of the likelihood.
struct Degeneracy {
    /// `copies` is the mean number of times that a row occurs in the table.
    static Degeneracy of(const ConstrainedMixture& fit, const SufficientStats& stats,
                         double copies);
    void serialize(auto& archive) { archive(spurious, small_sample_penalty); }

    std::vector<Index> spurious;  ///< small components at the floor, or far thinner than the rest
    /// The log-likelihood that small components gain by chance beyond a criterion's penalty, after
    /// Hurvich and Tsai's AICc.
    double small_sample_penalty = 0;
};

}  // namespace latent::gmm
