#pragma once

#include "gmm/score/scorer.hpp"

namespace latent::gmm {

/// Log-likelihoods over different sets of columns cannot be compared. This gives a row with gaps
/// the log-likelihood of a whole row that is just as rare under the model.
///
/// A draw from a component has the log-likelihood e − χ²/2, where e is the component's peak plus
/// what the others add at that place. A few fixed draws give e for any set of columns, and the tail
/// of χ² is known.
class MissingDataAnomalyScore {
public:
    MissingDataAnomalyScore(const Mixture& mixture, const MissingDataDensity& marginals);

    /// Replaces the log-likelihoods of the rows with gaps.
    void convert(const Array& rows, std::span<double> log_likelihoods) const;

private:
    /// The e of each draw, over the columns in which `row` has no gap.
    std::vector<double> peaks_for(std::span<const double> row) const;
    /// The log of the chance that a draw is less likely than this.
    double log_tail(std::span<const double> peaks, Index columns, double log_likelihood) const;
    double whole_equivalent(double tail) const;

    const MissingDataDensity& marginals_;
    Matrix<double> draws_;
    std::vector<Index> sources_;  // the component of each draw
    std::vector<double> shares_;  // the part of the mixture that it stands for
    std::vector<double> levels_;  // log-likelihoods of whole rows, descending
    std::vector<double> tails_;   // and their log_tail()
};

}  // namespace latent::gmm
