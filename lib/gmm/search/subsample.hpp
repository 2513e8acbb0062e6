#pragma once

#include "gmm/em/em.hpp"
#include "gmm/score/scorer.hpp"

namespace latent::gmm {

/// From this many rows on, passes over the table dominate the cost of a fit.
constexpr Index large_table = 50'000;

/// Whether an iteration is large enough to divide among threads. If not, each thread runs a task.
constexpr bool is_worth_dividing(double operations, Index rows) {
    constexpr double min_operations = 3e8;
    constexpr Index min_rows = 512;
    return operations >= min_operations && rows >= min_rows;
}

/// The time that a row takes in the E-step, over that of a row in a complete table.
inline double relative_cost(const Observations& data) {
    return data.has_missing ? 6 : 1;
}

struct ModelSpec {
    Covariance model;
    Index components;
};

/// How much searching a problem gets. It is counted in arithmetic operations, never in time, so
/// that the result depends on neither the machine nor its load.
struct SearchBudget {
    SearchBudget(const Problem& problem, const ModelSpec& spec);

    Index rows;      ///< of the subsample; a small table is used whole
    Index min_rows;  ///< of a subsample that is still representative
    double cost;     ///< roughly the operations of one iteration on the subsample
    double passes;   ///< over the subsample, at most; an easy problem uses few of them
};

/// The rows on which the search runs: all of a small table, or a weighted subsample of a large one.
struct Subsample {
    /// `drawn` are rows of `whole`, in memory, with inverse-probability weights.
    Subsample(const Problem& whole, const Observations& drawn);

    Scores score(const Mixture& mixture, ScoreDetail detail) const {
        return Scorer(mixture, problem.arithmetic)(problem.data.rows->all(), detail);
    }
    /// The expected generalisation gap per row: parameters over rows, or 0 for a whole table.
    /// Smaller differences between fits are sampling noise.
    double expected_gap(const ModelSpec& spec) const;

    /// Adds `weight` times the one-hot indicators of a row's codes to `sums` [total levels]. A
    /// missing code counts as the column's frequencies.
    void add_indicators(Index row, double weight, std::span<double> sums) const;

    Index size() const { return points.rows(); }

    Problem problem;
    std::optional<Observations> validation_sample;  ///< an independent draw of the same kind
    double fraction;                                ///< of the whole table's rows
    Matrix<double> points;   ///< the Gaussian values, imputed with the columns' means  [N×D]
    Matrix<double> codes;    ///< [N×C]
    Categories frequencies;  ///< of the levels, as one component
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
