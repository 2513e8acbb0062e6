#pragma once

#include "density/latent_spec.hpp"
#include "density/pairwise_kl.hpp"

namespace latent::density {

/// The terms of a row's KL that need the aggregate posterior q(z); or weights for them.
struct KlTerms {
    bool operator==(const KlTerms&) const = default;

    float mutual_information = 0;        ///< log q(z|x) − log q(z)
    float total_correlation = 0;         ///< log q(z) − Σ log q(group)
    float within_group_correlation = 0;  ///< Σ log q(group) − Σ log q(variable)
};

/// A batch of B rows that were drawn without replacement from N, and a draw from each posterior.
/// A relaxed categorical sample counts as its argmax.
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

/// Estimates q(z) at a row's sample without bias (Esmaeili et al., 2019): its own posterior weighs
/// 1/N, and each other (N − 1) / (N (B − 1)). With `gradient`, adds the gradient of the weighted
/// terms. Categorical units get none: without a path through the sample, its expectation is zero.
void estimate_kl_terms(const LatentSpec& spec, const PosteriorBatch& batch, std::span<KlTerms> out,
                       const PosteriorBatchGradient* gradient);

}  // namespace latent::density
