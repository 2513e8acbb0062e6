#pragma once

#include "gmm/search/search.hpp"

/// Model selection: the choice of the covariance model and the number of components.
namespace latent::gmm {

enum class Criterion { bic, icl, aic };

inline Strings names(Criterion /*tag*/) {
    return {"bic", "icl", "aic"};
}

/// Lower is better. For p free parameters and N rows, AIC = −2 log L + 2p, BIC = −2 log L +
/// p log N, and ICL = BIC + 2 · classification entropy.
double information_criterion(Criterion criterion, const EmResult& fit, double rows);

struct Candidate {
    ModelSpec spec;
    std::optional<EmResult> fit{};  ///< none if it failed
    std::string failure{};
    /// It failed or has a spurious component; or it lost, and is at the floor or would have won
    /// without the penalties beyond the criterion's own.
    bool degenerate = false;
};

struct CandidateGrid {
    std::vector<Index> components;  ///< ascending
    std::vector<Covariance> models;
    Criterion criterion = Criterion::bic;
    Index extend_to = 0;  ///< while the largest K do best, more are tried, up to this
};

struct Selection {
    const EmResult& best() const { return candidates[winner].fit.value(); }
    /// For a change of units.
    void add_to_log_likelihoods(double constant);

    std::vector<Candidate> candidates;
    Index winner = 0;
    bool cross_validated = false;  ///< the winner is the best classifier, whatever the criterion
};

/// Screens every candidate, warm-starts each from its neighbours, and searches the best few fully.
Selection select_model(const Problem& problem, const CandidateGrid& grid,
                       const SearchOptions& options, Progress& progress);

}  // namespace latent::gmm
