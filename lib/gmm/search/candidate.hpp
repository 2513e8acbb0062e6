#pragma once

#include "gmm/search/search.hpp"

/// The fit of one ModelSpec: draw a subsample, search on it, and converge on all rows.
namespace latent::gmm {

/// About `size` rows on which to search for `spec`.
Subsample subsample_for(const Problem& problem, const ModelSpec& spec, Index size,
                        const SearchOptions& options);

/// For `start_converged`, see EmOptions.
EmResult run_to_convergence(const Problem& problem, const Mixture& start,
                            const SearchOptions& options, Progress& progress,
                            bool start_converged = false);

EmResult fit_candidate(const Problem& problem, const ModelSpec& spec, SearchBudget budget,
                       const SearchOptions& options, std::vector<Mixture> warm_starts,
                       Progress& progress);

}  // namespace latent::gmm
