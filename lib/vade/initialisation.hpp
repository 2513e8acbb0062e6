#pragma once

#include "gmm/model/mixture.hpp"
#include "vade/init/start.hpp"
#include "vade/problem.hpp"

namespace latent::vade {

/// The default recipe's clusters: those of the model to start from, one of its levels, or new ones.
Start start_of(const Problem& problem, const vae::Model& model, Index seed, Progress& progress);

void report_start(const Start& start, const Problem& problem, Progress& progress);

/// The mixture over the codes that training starts from.
gmm::Mixture initial_mixture(const Problem& problem, const vae::Model& model,
                             const std::optional<Start>& start, Index seed);

}  // namespace latent::vade
