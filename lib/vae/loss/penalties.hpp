#pragma once

#include "density/minibatch_estimator.hpp"
#include "vae/loss/term.hpp"

/// The terms that make a VAE's latents disentangled. Those that measure a whole batch give every
/// row that same loss. `kl` is the term of the prior.
namespace latent::vae {

/// The weighted parts of the KL that need q(z), for training on `rows` rows. It traces each part.
std::shared_ptr<Term> dependence_term(std::shared_ptr<Term> kl, const density::KlTerms& weights,
                                      Index rows);

/// |mean KL − C|, where C rises evenly to `capacity` over that many epochs.
std::shared_ptr<Term> capacity_term(std::shared_ptr<Term> kl, double capacity, Index rising_epochs);

/// The squared maximum mean discrepancy between the draws and N(0, I), without bias, for the
/// kernel exp(−d² / J).
std::shared_ptr<Term> discrepancy_term();

/// Σ C_jk² off the diagonal + `diagonal` · Σ (C_jj − 1)², where C is the covariance of the means,
/// or `with_variances` that of z.
std::shared_ptr<Term> covariance_term(double diagonal, bool with_variances);

/// The total correlation as a discriminator sees it, which learns meanwhile to tell the draws from
/// the same with each group shuffled. Adds discriminator/... to the model's parameters.
std::shared_ptr<Term> discriminator_term(Model& model, const std::vector<Index>& hidden,
                                         Index seed);

}  // namespace latent::vae
