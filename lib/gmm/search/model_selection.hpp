#pragma once

#include "gmm/search/search.hpp"

/// The choice among models and numbers of components.
namespace latent::gmm {

enum class Criterion { bic, icl, aic };

inline Strings names(Criterion /*tag*/) {
    return {"bic", "icl", "aic"};
}

/// Lower is better. For p free parameters and N rows, AIC = −2 log L + 2p and BIC = −2 log L +
/// p log N; ICL is BIC − 2 Σ log of each row's greatest responsibility.
double measure(Criterion criterion, const EmResult& fit, double rows);

struct Candidate {
    ModelSpec design;
    std::optional<EmResult> fit{};  ///< none if it failed
    std::string failure{};
    /// It failed or has a spike; or it lost, and is at the floor or would have won but for getting
    /// no credit for tied values and few rows.
    bool degenerate = false;
};

struct Choices {
    std::vector<Index> components;  ///< ascending
    std::vector<Covariance> models;
    Criterion criterion = Criterion::bic;
    /// Whether more components may be tried, up to this many, while the most so far do best.
    Index extension = 0;
};

struct Selection {
    const EmResult& best() const { return candidates[winner].fit.value(); }

    std::vector<Candidate> candidates;
    Index winner = 0;
};

/// Fits every candidate briefly, lets each learn from its neighbours, and gives the leading ones
/// the search that they would get alone. `distinct` lists different rows, as many as the most
/// components if there are so many.
Selection select(const Problem& problem, const Choices& choices, const SearchOptions& options,
                 std::span<const Index> distinct, Progress& progress);

}  // namespace latent::gmm
