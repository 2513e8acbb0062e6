#include "gmm/merge/ties.hpp"

#include <algorithm>
#include <cmath>

#include "gmm/score/scorer.hpp"

namespace latent::gmm {
namespace {

/// Fills the `chosen` rows from a mixture of one component. With an unconditional draw y, a draw
/// given the observed values is x_missing = y_missing + E[x_missing − y_missing | observed].
void draw_given_observed(Mixture component, std::span<const Index> chosen, Matrix<double>& rows,
                         Random& random) {
    const Index dimensions = component.dimensions();
    const Matrix<double> lower = component.cholesky_factor(0);
    Matrix<double> draws(std::ssize(chosen), component.width());
    Matrix<double> differences = take(rows, chosen);
    for (Index i = 0; i < draws.rows(); ++i) {
        component.draw(0, lower, random, draws.row(i));
        for (Index d = 0; d < dimensions; ++d) differences(i, d) -= draws(i, d);
    }
    fill(component.means.view(), 0);
    const Matrix<double> expected =
        Scorer(std::move(component))(Array::of(differences.view()), ScoreDetail::imputed).completed;
    for (Index i = 0; i < draws.rows(); ++i) {
        for (Index d = 0; d < draws.columns(); ++d) {
            double& value = rows(chosen[i], d);
            if (std::isnan(value)) value = draws(i, d) + (d < dimensions ? expected(i, d) : 0);
        }
    }
}

}  // namespace

void draw_missing_values(Mixture mixture, Matrix<double>& rows, Random& random) {
    const auto incomplete = incomplete_rows(Array::of(rows.view()));
    if (incomplete.empty()) return;
    mixture.noise.reset();
    const Scores scores = Scorer(mixture)(Array::of(take(rows, incomplete).view()));
    std::vector<std::vector<Index>> members(mixture.components());
    for (Index i = 0; i < std::ssize(incomplete); ++i)
        members[random.weighted(scores.probabilities.row(i))].push_back(incomplete[i]);
    for (Index k = 0; k < mixture.components(); ++k) {
        if (!members[k].empty())
            draw_given_observed(mixture.select(std::span(&k, 1)), members[k], rows, random);
    }
}

void jitter(const Problem& problem, Matrix<double>& rows, Random& random) {
    for (Index d = 0; d < std::ssize(problem.columns); ++d) {
        const double width = problem.columns[d].typical_spacing;
        for (Index i = 0; i < rows.rows(); ++i) rows(i, d) += width * (random.uniform() - 0.5);
    }
}

}  // namespace latent::gmm
