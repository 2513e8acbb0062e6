#pragma once

#include "gmm/em/em.hpp"
#include "gmm/score/scorer.hpp"
#include "gmm/search/budget.hpp"

namespace latent::gmm {

/// The rows on which optima are sought: all of a small table, or a weighted part of a large one.
struct Sample {
    /// Rows of `whole`, in memory, with weights that make up for their chances of being drawn.
    Sample(const Problem& whole, const Observations& drawn);

    Scores score(const Mixture& mixture) const {
        return Scorer(mixture, problem.arithmetic)(problem.data.rows->all());
    }
    /// How much worse a fit to these rows does on the twin.
    double optimism(const EmResult& fit) const;
    /// About what that comes to for each row: the design's parameters over the rows. Finer
    /// differences between fits are accidents of the sample. 0 if these are all rows.
    double chance_gain(const ModelSpec& design) const;

    Index size() const { return points.rows(); }

    Problem problem;
    std::optional<Observations> twin;  ///< drawn in the same way, unless these are all rows
    double fraction;                   ///< of the whole table's rows
    Matrix<double> points;             ///< the rows, with the column's mean in each gap  [N×D]
    std::vector<double> weights;
    std::vector<Index> partial_labels;
};

/// About `size` rows, by their weights. `needed`, which ascend, are always among them.
Sample plain_sample(const Problem& whole, Index size, std::span<const Index> needed, Random random);

/// The same, but with more than their share of the rows that `pilot` explains worst, of those in
/// its small components, and of pinned ones. A rare cluster then has enough rows to be found.
Sample guided_sample(const Problem& whole, Index size, std::span<const Index> needed,
                     const Mixture& pilot, Random random);

}  // namespace latent::gmm
