#include "gmm/score/imputation.hpp"

#include <cmath>

#include "gmm/score/scorer.hpp"
#include "table/views.hpp"

namespace latent::gmm {
namespace {

/// The Gaussians over all columns, with the derived ones let loose by a hair.
Mixture loosened(const Model& model) {
    Mixture all = widened(model.mixture.as(Covariance::full), model.collinear);
    all.noise.reset();
    for (const DerivedColumn& derived : model.collinear.derived) {
        const double hair = derived.terms.empty() ? 1 : 1e-8 * all.variance(0, derived.column);
        for (Index k = 0; k < all.components(); ++k) all.variance(k, derived.column) += hair;
    }
    return all;
}

/// Whether a derived column is known and says something about gaps that it does not fix.
bool has_open_total(const CollinearColumns& collinear, std::span<const double> row) {
    return std::ranges::any_of(collinear.derived, [&](const DerivedColumn& derived) {
        const auto is_gap = [&](const auto& term) { return std::isnan(row[term.source]); };
        return !std::isnan(row[derived.column]) && std::ranges::count_if(derived.terms, is_gap) > 1;
    });
}

}  // namespace

Array imputed(const Model& model, const Array& rows, const Matrix<double>& completed) {
    if (rows.type() < Type::float32) return rows;
    Matrix<double> values = rows.to_matrix();
    const auto fill_gaps = [&](Index i, std::span<const double> guesses) {
        std::ranges::transform(
            values.row(i), guesses, &values(i, 0),
            [](double value, double guess) { return std::isnan(value) ? guess : value; });
    };
    auto open = first_indices(values.rows());
    std::erase_if(open, [&](Index i) { return !has_open_total(model.collinear, values.row(i)); });
    if (!open.empty()) {
        const Scores given = Scorer(loosened(model))(gathered(*rows_of(rows), open), true);
        for (Index i = 0; i < std::ssize(open); ++i) fill_gaps(open[i], given.completed.row(i));
    }
    std::vector<double> guesses(values.columns());
    for (Index i = 0; i < values.rows(); ++i) {
        model.collinear.complete(completed.row(i), guesses);
        fill_gaps(i, guesses);
    }
    return Array::of(values.view()).converted(rows.type());
}

}  // namespace latent::gmm
