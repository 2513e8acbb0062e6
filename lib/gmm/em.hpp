#pragma once

#include "gmm/update.hpp"

namespace latent::gmm {

/// What stays fixed while a mixture is fitted.
struct Problem {
    Rows data;
    Covariance model;
    std::vector<double> floor;
};

/// One run of EM. Its log-likelihood always belongs to its mixture.
class Em {
public:
    /// Makes the first pass, which scores `start`.
    Em(const Problem& problem, Mixture start, Type arithmetic);
    /// Continues a run that was saved.
    Em(const Problem& problem, const Record& state);

    /// One update, and the pass that scores it. An Error if the likelihood is no longer finite.
    void iterate();

    /// What is left to gain per row, if the gains go on shrinking at their present rate (Aitken's
    /// estimate). A slow climb is thereby not taken for the top.
    double projected_gain() const;

    const Mixture& mixture() const { return current_.mixture; }
    double log_likelihood() const { return trace_.back(); }
    const std::vector<double>& trace() const { return trace_; }
    Index iterations() const { return std::ssize(trace_) - 1; }
    Index reseeded() const { return reseeded_; }
    Type arithmetic() const { return arithmetic_; }

    Index components_at_floor() const;
    /// Whether a component is at the floor merely because it has too few rows to have a spread.
    bool has_spike() const;

    Record save() const;

private:
    Pass score() const;

    const Problem* problem_;
    Update current_;
    Type arithmetic_;
    Pass pass_;
    std::vector<double> trace_;
    Index reseeded_ = 0;
    Index climb_start_ = 0;  // the last iteration that was more than a step of EM
};

}  // namespace latent::gmm
