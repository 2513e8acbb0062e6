#pragma once

#include "gmm/score/scorer.hpp"

namespace latent::gmm {

/// Log-likelihoods over different sets of columns cannot be compared. Tail matching gives an
/// incomplete row the log-likelihood of a complete row with the same tail probability.
///
/// A draw from a component has the log-likelihood e − χ²/2, where e is the component's peak plus
/// what the others add at that point. A few fixed draws give e for any set of columns, and the tail
/// of χ² is known. Categorical columns count in e.
class MissingDataAnomalyScore {
public:
    MissingDataAnomalyScore(const Mixture& mixture, const Scorer& scorer);

    /// Replaces the log-likelihoods of the rows that lack a value or a code.
    void convert(const Array& rows, std::span<double> log_likelihoods) const;

private:
    struct Peak {
        double height;  ///< e
        double weight;
    };

    /// The e of the draws, over the observed columns of `row`. Nearly equal ones are merged.
    std::vector<Peak> peaks_for(std::span<const double> row) const;
    /// The log probability that a random row has a lower log-likelihood, over that many Gaussian
    /// columns.
    static double log_tail(std::span<const Peak> peaks, Index columns, double log_likelihood);
    /// The inverse of log_tail() for complete rows.
    double complete_log_likelihood(double tail) const;

    const AnyDensity& density_;
    Index dimensions_;
    Index gaussians_;
    Matrix<double> draws_;
    std::vector<Index> components_;  // of each draw
    std::vector<double> weights_;    // of each draw
    std::vector<double> levels_;     // log-likelihoods of complete rows, descending
    std::vector<double> tails_;      // and their log_tail()
};

}  // namespace latent::gmm
