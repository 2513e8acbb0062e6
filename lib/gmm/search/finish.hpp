#pragma once

#include "gmm/search/search.hpp"

/// From what a search found on a sample to the fit on all rows.
namespace latent::gmm {

/// Climbs as far as the options ask; see Climb.
EmResult converge(const Problem& problem, const Mixture& start, const SearchOptions& options,
                  Progress& progress, bool polish = false);

/// Runs on all rows those `finalists` that the sample cannot tell apart, and the best to
/// convergence. The fit of a `simpler` model runs with them: it has learnt less of the sample by
/// heart.
EmResult finish(const Problem& problem, const Sample& sample, std::span<const EmResult> finalists,
                const std::optional<Mixture>& simpler, const SearchOptions& options,
                Progress& progress);

}  // namespace latent::gmm
