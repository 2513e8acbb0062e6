#include "gmm/anomaly/cross_validation.hpp"

#include <cmath>

#include "gmm/em/m_step.hpp"
#include "gmm/score/scorer.hpp"
#include "table/views.hpp"

namespace latent::gmm {
namespace {

/// Few rows need many folds, or a fit without one of them would be much worse than the whole.
Index fold_count(Index rows) {
    return std::min<Index>(rows, rows <= 200 ? 20 : 5);
}

Mixture step_without(const Problem& problem, const Mixture& fitted, std::span<const Index> rows) {
    Observations data = problem.data;
    std::vector<double> weights(data.rows->rows());
    for (Index i = 0; i < std::ssize(weights); ++i) weights[i] = data.supervision.weight(i);
    for (const Index row : rows) weights[row] = 0;
    data.supervision.sample_weights = Array::of(weights);
    const EStepResult expected = e_step(data, fitted, problem.arithmetic);
    return m_step(expected, fitted, problem.floor, problem.arithmetic, problem.prior).mixture;
}

}  // namespace

void for_each_fold(const Problem& problem, const Mixture& fitted,
                   Callback<void(const Mixture&, const std::vector<Index>&)> work) {
    const Index rows = problem.data.rows->rows();
    const Index folds = fold_count(rows);
    auto order = first_indices(rows);
    Random(0, "folds").shuffle(order);
    for (Index f = 0; f < folds && folds > 1; ++f) {
        std::vector<Index> fold;
        for (Index i = f; i < rows; i += folds) fold.push_back(order[i]);
        std::ranges::sort(fold);
        work(step_without(problem, fitted, fold), fold);
    }
}

Optimism cross_validate(const Problem& problem, const Mixture& fitted, RowScores score) {
    const Rows& rows = problem.data.rows;
    Optimism optimism;
    try {
        const auto in_sample = score(step_without(problem, fitted, {}), *rows);
        for_each_fold(problem, fitted, [&](const Mixture& mixture, const std::vector<Index>& fold) {
            const auto held_out = score(mixture, *with_rows(rows, fold));
            for (std::size_t i = 0; i < fold.size(); ++i)
                optimism.by_row[fold[i]] = in_sample[fold[i]] - held_out[i];
        });
    } catch (const NumericalError&) {
        return {};  // the rows are too few to spare any, and must stand for fresh ones
    }
    return optimism;
}

bool is_optimistic(const Mixture& fitted, Index rows) {
    // The mean optimism is about parameters / rows, and the scores' deviation √(columns / 2). This
    // ratio of the two would take the rows above 0.99 from 1% to about 1.1%.
    constexpr double negligible = 0.03;
    const double expected =
        static_cast<double>(fitted.free_parameters()) / static_cast<double>(rows);
    return expected >= negligible * std::sqrt(static_cast<double>(fitted.width()) / 2);
}

Optimism log_likelihood_optimism(const Problem& problem, const Mixture& fitted) {
    return cross_validate(problem, fitted, [](const Mixture& mixture, const RowSource& rows) {
        const Scorer scorer(mixture);
        std::vector<double> scores;
        for_each_own_block(rows, [&](Index /*first*/, const Array& block) {
            const auto part = scorer(block).gaussian_part;
            scores.insert(scores.end(), part.begin(), part.end());
        });
        return ranks::all_gather(std::move(scores));
    });
}

}  // namespace latent::gmm
