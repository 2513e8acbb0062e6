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

/// The rows in folds, with the sufficient statistics of each. Those of the other folds add up to
/// a fold's training set, so all folds together take one pass.
class Folds {
public:
    Folds(const Problem& problem, const Mixture& fitted) : problem_(problem), fitted_(fitted) {
        const Observations& data = problem.data;
        auto order = first_indices(data.rows->rows());
        Random(0, "folds").shuffle(order);
        rows_.resize(fold_count(std::ssize(order)));
        for (std::size_t i = 0; i < order.size(); ++i) rows_[i % rows_.size()].push_back(order[i]);
        for (auto& fold : rows_) {
            std::ranges::sort(fold);
            const Observations own{with_rows(data.rows, fold), data.supervision.select(fold),
                                   data.has_missing};
            expected_.push_back(e_step(own, fitted, problem.arithmetic));
        }
    }

    /// The mixture after a step of EM on all folds but that one.
    Mixture step(std::optional<std::size_t> left_out = {}) {
        EStepResult total{SufficientStats(fitted_), expected_[0].centres};
        for (std::size_t f = 0; f < expected_.size(); ++f) {
            if (f != left_out) total.stats.add(expected_[f].stats);
        }
        return m_step(total, fitted_, problem_.floor, problem_.arithmetic, problem_.prior).mixture;
    }

    void for_each(FoldWork work) {
        for (std::size_t f = 0; f < rows_.size() && rows_.size() > 1; ++f) work(step(f), rows_[f]);
    }

private:
    const Problem& problem_;
    const Mixture& fitted_;
    std::vector<std::vector<Index>> rows_;
    std::vector<EStepResult> expected_;
};

}  // namespace

void for_each_fold(const Problem& problem, const Mixture& fitted, FoldWork work) {
    Folds(problem, fitted).for_each(work);
}

Optimism cross_validate(const Problem& problem, const Mixture& fitted, RowScores score) {
    const Rows& rows = problem.data.rows;
    Optimism optimism;
    try {
        Folds folds(problem, fitted);
        const auto in_sample = score(folds.step(), *rows);
        folds.for_each([&](const Mixture& mixture, const std::vector<Index>& fold) {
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
    return cross_validate(problem, fitted, [&](const Mixture& mixture, const RowSource& rows) {
        const Scorer scorer(mixture, problem.arithmetic);
        std::vector<double> scores;
        for_each_own_block(rows, [&](Index /*first*/, const Array& block) {
            const auto part = scorer(block, ScoreDetail::clusters).gaussian_part;
            scores.insert(scores.end(), part.begin(), part.end());
        });
        return ranks::all_gather(std::move(scores));
    });
}

}  // namespace latent::gmm
