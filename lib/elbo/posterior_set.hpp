#pragma once

#include "density/marginals.hpp"
#include "density/mixture_prior.hpp"
#include "density/mixture_sum.hpp"
#include "math/random.hpp"

namespace latent::elbo {

/// The posteriors of all rows, and the prior that they are measured against.
class PosteriorSet {
public:
    /// `prior` is diagonal. That of a categorical variable is always uniform.
    PosteriorSet(density::LatentSpec latents, Matrix<float> means, Matrix<float> log_variances,
                 const gmm::Mixture& prior);

    Index rows() const { return mean.rows(); }
    /// Whether the prior is N(0, I), so that a row's KL has a closed form.
    bool is_standard() const { return standard_; }
    /// That closed form, summed over `units` and averaged over the rows in `range`.
    double standard_kl(IndexRange range, IndexRange units) const;

    /// Samples a row's posterior, with one-hot categoricals, and gives each variable's log density.
    void draw(Index row, Random random, std::span<float> z, std::span<double> log_densities) const;

    density::MarginalDensity prior_density() const {
        return {latent_spec, prior_.components(), prior_.log_weights};
    }
    std::vector<double> log_prior(MatrixView<const float> points) const {
        return log_mixture(latent_spec, {0, latent_spec.units()}, points, prior_.components(),
                           prior_.log_weights);
    }

    const density::LatentSpec latent_spec;
    const Matrix<float> mean;
    const Matrix<float> log_variance;

private:
    density::MixturePrior prior_;
    bool standard_;
};

}  // namespace latent::elbo
