#pragma once

#include <cmath>
#include <functional>

#include "gmm/em/problem.hpp"

namespace latent::gmm {

/// Where a run of EM ended.  Its likelihood is that of its mixture.
struct EmResult {
    /// The log-likelihood without what it owes to tied values, or to the accidents of a sample.
    double fair() const { return log_likelihood - windfall - optimism; }
    /// A spike's likelihood is an accident, so it loses to any fit without one.
    bool beats(const EmResult& other, double margin = 0) const {
        return std::pair(spikes.empty(), fair()) >
               std::pair(other.spikes.empty(), other.fair() + margin);
    }
    Index iterations() const { return std::ssize(trace) - 1; }
    void serialize(auto& archive) {
        archive(mixture, log_likelihood, doubt, windfall, optimism, components_at_floor, spikes,
                overfit, converged, reseeded, passes, arithmetic, trace);
    }

    Mixture mixture;
    double log_likelihood = 0;
    double doubt = 0;  ///< as in Statistics
    double windfall = 0;
    double optimism = 0;

    Index components_at_floor = 0;
    std::vector<Index> spikes{};  ///< see Sparseness
    double overfit = 0;           ///< likewise
    bool converged = false;
    Index reseeded = 0;
    Index passes = 0;
    Type arithmetic = Type::float64;
    std::vector<double> trace{};  ///< the log-likelihood at the start and after each iteration
};

/// A fit, or the reason why there is none.
struct Attempt {
    void serialize(auto& archive) { archive(fit, failure); }

    std::optional<EmResult> fit;
    std::string failure;
};

/// Catches any Error.
Attempt attempt(Callback<EmResult()> work);

inline bool is_better(const EmResult& a, const EmResult& b) {
    return a.beats(b);
}

struct Climb {
    /// Stop when less than this is left to gain per row; 0 runs plain EM to the last iteration.
    double tolerance;
    Index iterations;
    /// Give up once this fit is out of reach.
    const EmResult* rival = nullptr;
    /// The start is an optimum that was found in float32, so one step shows what is left to gain.
    bool polish = false;

    /// Hears how far the climb has come, from 0 to 1.
    std::function<void(double fraction, Index iteration)> listener{};
};

/// Runs EM from `start`, which need not obey its model. An iteration never lowers the likelihood,
/// but for the first and any that re-seeds. An Error if the likelihood is not finite.
EmResult climb(const Problem& problem, Mixture start, const Climb& plan);

}  // namespace latent::gmm
