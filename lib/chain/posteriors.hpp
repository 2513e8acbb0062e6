#pragma once

#include "base/progress.hpp"
#include "elbo/posterior_set.hpp"
#include "store/document.hpp"
#include "vae/inference.hpp"

/// Posteriors joined with the prior of their model. `groups`, unless empty, regroups the units.
namespace latent::chain {

/// Without a `stage`, the prior is N(0, I).
elbo::PosteriorSet load_posteriors(const Record* stage, vae::Encoded posteriors,
                                   const std::string& groups, Progress& progress);

/// The embedding of a file, under the stage that made it.
elbo::PosteriorSet load_posteriors(const store::Document& file, const std::string& groups,
                                   Progress& progress);

}  // namespace latent::chain
