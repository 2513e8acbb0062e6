#pragma once

#include "density/latent_spec.hpp"
#include "density/pairwise_kl.hpp"

namespace latent::density {

/// The parts of a row's KL that need q(z); or weights for them.
struct KlTerms {
    bool operator==(const KlTerms&) const = default;

    float mutual_information = 0;        ///< log q(z|x) − log q(z)
    float total_correlation = 0;         ///< log q(z) − Σ log q(group)
    float within_group_correlation = 0;  ///< Σ log q(group) − Σ log q(variable)
};

/// A batch of B rows that were drawn without replacement from N, and a draw from each posterior.
/// A relaxed choice counts as its largest part.
struct PosteriorBatch {
    DiagonalGaussians posteriors;
    MatrixView<const float> samples;
    Index population;
};

struct PosteriorBatchGradient {
    KlTerms weights;
    Diagonal<float> by_posteriors;
    MatrixView<float> by_samples;
};

/// Estimates q(z) for a row's draw without bias: its own posterior weighs 1/N, and each of the
/// others (N − 1) / (N (B − 1)). With `gradient`, adds that of the weighted sum over the rows by
/// the normal units. None goes to a choice: without a path through its draw, what is left of it has
/// a mean of zero.
void estimate_kl_terms(const LatentSpec& latent_spec, const PosteriorBatch& batch,
                       std::span<KlTerms> out, const PosteriorBatchGradient* gradient);

}  // namespace latent::density
