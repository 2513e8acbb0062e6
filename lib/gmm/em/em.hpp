#pragma once

#include <cmath>
#include <functional>

#include "gmm/em/degeneracy.hpp"
#include "gmm/em/problem.hpp"

/// Expectation-maximisation (Dempster, Laird and Rubin 1977) from one start.
namespace latent::gmm {

struct EmResult {
    double penalised_log_likelihood() const {
        return log_likelihood - floor_gain - generalisation_gap - overlap_penalty;
    }
    bool is_degenerate() const { return !degeneracy.spurious.empty(); }
    /// By penalised log-likelihood, except that a degenerate fit loses to any other.
    bool beats(const EmResult& other, double margin = 0) const {
        return std::pair(!is_degenerate(), penalised_log_likelihood()) >
               std::pair(!other.is_degenerate(), other.penalised_log_likelihood() + margin);
    }
    Index iterations() const { return std::ssize(trace) - 1; }
    void serialize(auto& archive) {
        archive(mixture, log_likelihood, classification_entropy, floor_gain, generalisation_gap,
                overlap_penalty, parameters, components_at_floor, degeneracy, converged, reseeded,
                passes, arithmetic, trace);
    }

    Mixture mixture;
    double log_likelihood = 0;          ///< of `mixture`
    double classification_entropy = 0;  ///< see SufficientStats
    double floor_gain = 0;              ///< the log-likelihood due to collapsing onto tied values
    double generalisation_gap = 0;      ///< the log-likelihood lost on a validation sample
    /// With a prior, about the classification entropy: of two optima, the more likely one often
    /// only describes the shape of a cluster, with components that overlap.
    double overlap_penalty = 0;
    double parameters = 0;  ///< free, or with a prior effective
    Index components_at_floor = 0;
    Degeneracy degeneracy{};
    bool converged = false;
    Index reseeded = 0;
    Index passes = 0;  ///< over the data
    Type arithmetic = Type::float64;
    std::vector<double> trace{};  ///< the log-likelihood at the start and after each iteration
};

inline bool is_better(const EmResult& a, const EmResult& b) {
    return a.beats(b);
}

struct EmOptions {
    /// Stop when less than this is left to gain per row; 0 runs plain EM to the last iteration.
    double tolerance;
    Index max_iterations;
    /// Stop early once this fit is out of reach.
    const EmResult* incumbent = nullptr;
    /// The start has converged in float32, so one iteration shows what is left to gain.
    bool start_converged = false;
    /// Called after each iteration, with the estimated progress from 0 to 1.
    std::function<void(double fraction, Index iteration)> on_iteration{};
};

/// `start` need not satisfy its model. No iteration lowers the likelihood, except the first and any
/// that re-seeds. With a prior any may: EM then runs until the likelihood stops changing, and
/// leaves out the diagnosis of degenerate fits. A NumericalError if the likelihood is not finite.
EmResult run_em(const Problem& problem, Mixture start, const EmOptions& options);

/// A fit, or the reason why there is none.
struct Attempt {
    void serialize(auto& archive) { archive(fit, failure); }

    std::optional<EmResult> fit;
    std::string failure;
};

/// Catches a NumericalError. Any other error, such as failed I/O, propagates.
Attempt attempt(Callback<EmResult()> work);

}  // namespace latent::gmm
