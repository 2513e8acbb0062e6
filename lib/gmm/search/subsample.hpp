#pragma once

#include "gmm/em/em.hpp"
#include "gmm/score/scorer.hpp"
#include "gmm/search/budget.hpp"

namespace latent::gmm {

/// The rows on which the search runs: all of a small table, or a weighted subsample of a large one.
struct Subsample {
    /// `drawn` are rows of `whole`, in memory, with inverse-probability weights.
    Subsample(const Problem& whole, const Observations& drawn);

    Scores score(const Mixture& mixture) const {
        return Scorer(mixture, problem.arithmetic)(problem.data.rows->all());
    }
    /// The log-likelihood of a fit on these rows minus that on the validation sample.
    double generalisation_gap(const EmResult& fit) const;
    /// Its expected size per row: parameters over rows, or 0 for a whole table. Smaller differences
    /// between fits are sampling noise.
    double expected_gap(const ModelSpec& spec) const;

    Index size() const { return points.rows(); }

    Problem problem;
    std::optional<Observations> validation_sample;  ///< an independent draw of the same kind
    double fraction;                                ///< of the whole table's rows
    Matrix<double> points;  ///< the rows, imputed with the columns' means  [N×D]
    std::vector<double> weights;
    std::vector<Index> labels;
};

/// About `size` rows, drawn by weight. Problem::distinct_rows are always included.
Subsample simple_subsample(const Problem& whole, Index size, Random random);

/// The same, but oversampling the rows that are least likely under `pilot` and those of its small
/// components, so that a rare cluster has enough rows to be found. It has a validation sample.
Subsample importance_subsample(const Problem& whole, Index size, const Mixture& pilot,
                               Random random);

}  // namespace latent::gmm
