#pragma once

#include "base/progress.hpp"
#include "gmm/search/starts.hpp"

namespace latent::gmm {

struct SearchOptions {
    static constexpr double default_tolerance = 1e-8;

    double tolerance_at_least(double minimum) const {
        return std::max(tolerance.value_or(default_tolerance), minimum);
    }
    /// These options for one run of EM, made no stricter than `limits`.
    EmOptions limited_to(EmOptions limits) const {
        limits.tolerance = tolerance_at_least(limits.tolerance);
        limits.max_iterations = std::min(limits.max_iterations, max_iterations);
        return limits;
    }

    Init init = Init::varied;
    /// By default these two follow the SearchBudget.
    std::optional<Index> restarts{};
    std::optional<Index> moves{};
    Index max_iterations = 2000;
    /// As in EmOptions. If it is not set, a large table gets a looser one than the default.
    std::optional<double> tolerance{};
    Index seed = 0;
    Index first_start = 0;  ///< the number of the first start, which decides its kind
};

/// Runs short EM from many starts and from the `warm_starts`, which may be of any model and size;
/// longer EM from the best of those; then split, birth and merge moves. Returns the best few
/// distinct local optima, the best first. A NumericalError if every start fails.
std::vector<EmResult> search_optima(const Subsample& sample, const ModelSpec& spec,
                                    const SearchBudget& budget, const SearchOptions& options,
                                    std::span<const Mixture> warm_starts, Progress& progress);

/// About `size` rows on which to search for `spec`.
Subsample subsample_for(const Problem& problem, const ModelSpec& spec, Index size,
                        const SearchOptions& options);

/// For `start_converged`, see EmOptions.
EmResult run_to_convergence(const Problem& problem, const Mixture& start,
                            const SearchOptions& options, Progress& progress,
                            bool start_converged = false);

/// The fit of one ModelSpec: draws a subsample, searches on it, and converges on all rows.
EmResult fit_candidate(const Problem& problem, const ModelSpec& spec, SearchBudget budget,
                       const SearchOptions& options, std::vector<Mixture> warm_starts,
                       Progress& progress);

}  // namespace latent::gmm
