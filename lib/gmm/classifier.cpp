#include "gmm/classifier.hpp"

#include <cmath>
#include <numeric>

#include "gmm/anomaly/cross_validation.hpp"
#include "gmm/score/scorer.hpp"
#include "math/eigen.hpp"
#include "table/views.hpp"

namespace latent::gmm {
namespace {

/// Σ weight · |probabilities − one-hot label|², each row under a mixture that has not seen it.
double brier_score(const Problem& problem, const Mixture& fitted) {
    const RowSupervision& supervision = problem.data.supervision;
    double total = 0;
    for_each_fold(problem, fitted, [&](const Mixture& mixture, const std::vector<Index>& fold) {
        const Scorer scorer(mixture);
        std::vector<double> errors;
        for_each_own_block(*with_rows(problem.data.rows, fold),
                           [&](Index first, const Array& block) {
                               Matrix<double> residuals = scorer(block).probabilities;
                               for (Index i = 0; i < block.rows(); ++i) {
                                   const Index row = fold[first + i];
                                   residuals(i, supervision.label(row)) -= 1;
                                   errors.push_back(supervision.weight(row) *
                                                    as_eigen(residuals).row(i).squaredNorm());
                               }
                           });
        errors = ranks::all_gather(std::move(errors));
        total = std::accumulate(errors.begin(), errors.end(), total);
    });
    return total;
}

}  // namespace

Index best_classifier(const Problem& problem, const Selection& selection) {
    try {
        Index winner = selection.winner;
        double least = brier_score(problem, selection.best().mixture);
        for (Index c = 0; c < std::ssize(selection.candidates); ++c) {
            const auto& fit = selection.candidates[c].fit;
            if (!fit || c == selection.winner) continue;
            if (const double score = brier_score(problem, fit->mixture); score < least) {
                least = score;
                winner = c;
            }
        }
        return winner;
    } catch (const NumericalError&) {
        return selection.winner;  // the rows are too few to spare any
    }
}

}  // namespace latent::gmm
