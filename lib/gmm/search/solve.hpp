#pragma once

#include "gmm/search/search.hpp"

/// The whole fit of one design: sample, search, finish. `distinct` lists rows that differ, at least
/// one for each component.
namespace latent::gmm {

/// About `size` rows on which to seek that design.
Sample sample_for(const Problem& problem, const ModelSpec& design, Index size,
                  const SearchOptions& options, std::span<const Index> distinct);

/// The `hints` are further starts, of any model and size.
EmResult solve(const Problem& problem, const ModelSpec& design, SearchBudget effort,
               const SearchOptions& options, std::span<const Index> distinct,
               std::vector<Mixture> hints, Progress& progress);

}  // namespace latent::gmm
