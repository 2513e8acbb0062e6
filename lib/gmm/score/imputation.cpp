#include "gmm/score/imputation.hpp"

#include <cmath>

#include "gmm/score/scorer.hpp"
#include "table/views.hpp"

namespace latent::gmm {
namespace {

constexpr double relative_jitter = 1e-8;

/// The Gaussians over all columns, with jitter on the derived columns' diagonal.
Mixture jittered(const Model& model) {
    Mixture all = over_all_columns(model.mixture.as(Covariance::full), model.collinear);
    all.noise.reset();
    for (const DerivedColumn& derived : model.collinear.derived) {
        const double jitter =
            derived.terms.empty() ? 1 : relative_jitter * all.variance(0, derived.column);
        for (Index k = 0; k < all.components(); ++k) all.variance(k, derived.column) += jitter;
    }
    return all;
}

/// Whether a derived column is observed while several of its sources are missing.
bool is_underdetermined(const CollinearColumns& collinear, std::span<const double> row) {
    return std::ranges::any_of(collinear.derived, [&](const DerivedColumn& derived) {
        const auto is_missing = [&](const auto& term) { return std::isnan(row[term.source]); };
        return !std::isnan(row[derived.column]) &&
               std::ranges::count_if(derived.terms, is_missing) > 1;
    });
}

}  // namespace

Array imputed(const Model& model, const Array& rows, const Matrix<double>& completed) {
    if (rows.type() < Type::float32) return rows;
    Matrix<double> values = rows.to_matrix();
    const auto fill_missing = [&](Index i, std::span<const double> means) {
        std::ranges::transform(values.row(i), means, &values(i, 0), [](double value, double mean) {
            return std::isnan(value) ? mean : value;
        });
    };
    auto chosen = first_indices(values.rows());
    std::erase_if(chosen, [&](Index i) {
        return !model.encoding.is_identity() || !is_underdetermined(model.collinear, values.row(i));
    });
    if (!chosen.empty()) {
        const Scores given =
            Scorer(jittered(model))(gathered(*rows_of(rows), chosen), ScoreDetail::imputed);
        for (Index i = 0; i < std::ssize(chosen); ++i)
            fill_missing(chosen[i], given.completed.row(i));
    }
    const Matrix<double> means = model.decode(completed);
    for (Index i = 0; i < values.rows(); ++i) fill_missing(i, means.row(i));
    return Array::of(values.view()).converted(rows.type());
}

}  // namespace latent::gmm
