#pragma once

#include "base/progress.hpp"
#include "gmm/search/budget.hpp"
#include "gmm/search/init.hpp"

namespace latent::gmm {

struct SearchOptions {
    /// The tolerance, or `least` if that is more.
    double at_least(double least = 0) const { return std::max(tolerance.value_or(1e-8), least); }

    Init init = Init::varied;
    /// By default these two follow the cost of a pass.
    std::optional<Index> restarts{};
    std::optional<Index> moves{};
    Index max_iterations = 2000;
    /// As in Climb. If it is not set, a large table gets a looser one.
    std::optional<double> tolerance{};
    Index seed = 0;
    Index first_start = 0;  ///< the number of the first start, which decides its kind
};

/// Short runs from many starts and from the `hints`; long ones from the best of those; then moves
/// that take components from where they do little to where they may do more. Gives the best few
/// different optima, the best first. An Error if every start fails.
std::vector<EmResult> explore(const Sample& sample, const ModelSpec& design,
                              const SearchBudget& effort, const SearchOptions& options,
                              std::span<const Mixture> hints, Progress& progress);

}  // namespace latent::gmm
