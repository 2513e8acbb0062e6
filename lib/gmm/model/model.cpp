#include "gmm/model/model.hpp"

#include <cmath>

namespace latent::gmm {

Mixture over_all_columns(const Mixture& mixture, const CollinearColumns& collinear) {
    Mixture wide(mixture.model, mixture.components(), collinear.width);
    wide.weights = mixture.weights;
    if (mixture.noise) {
        const std::vector<double> row(collinear.width);
        wide.noise = {mixture.noise->weight, row, row};
        collinear.complete(mixture.noise->low, wide.noise->low);
        collinear.complete(mixture.noise->high, wide.noise->high);
    }
    CollinearColumns squared = collinear;  // how independent variances add up
    for (DerivedColumn& derived : squared.derived) {
        for (auto& term : derived.terms) term.coefficient *= term.coefficient;
    }
    for (Index k = 0; k < mixture.components(); ++k) {
        collinear.complete(mixture.means.row(k), wide.means.row(k));
        if (!mixture.has_matrices()) {
            squared.complete(mixture.covariances.row(k), wide.covariances.row(k), false);
            continue;
        }
        Matrix<double> half(mixture.dimensions(), collinear.width);  // Σ·Aᵀ, on the way to A·Σ·Aᵀ
        for (Index i = 0; i < half.rows(); ++i)
            collinear.complete(mixture.matrix(k).row(i), half.row(i), false);
        std::vector<double> column(half.rows());
        for (Index j = 0; j < collinear.width; ++j) {
            for (Index i = 0; i < half.rows(); ++i) column[i] = half(i, j);
            collinear.complete(column, wide.matrix(k).row(j), false);
        }
    }
    return wide;
}

std::vector<Index> Model::violated_columns(const Array& rows) const {
    constexpr double deviations_per_slack = 100;  // allows for rounding in the source columns
    constexpr double relative_tolerance = 1e-5;   // allows for float32
    std::vector<Index> violated(rows.rows(), -1);
    if (collinear.derived.empty()) return violated;
    const Matrix<double> values = rows.to_matrix();
    const auto free = collinear.free_columns();
    for (const auto& [column, constant, terms] : collinear.derived) {
        double slack = 0;
        for (const auto& term : terms) {
            const Index d = std::ranges::lower_bound(free, term.source) - free.begin();
            slack += std::abs(term.coefficient) * std::sqrt(mixture.variance(0, d)) /
                     deviations_per_slack;
        }
        for (Index i = 0; i < values.rows(); ++i) {
            double residual = constant - values(i, column);
            double size = std::abs(constant);
            for (const auto& term : terms) {
                residual += term.coefficient * values(i, term.source);
                size += std::abs(term.coefficient * values(i, term.source));
            }
            if (std::abs(residual) > slack + relative_tolerance * size) violated[i] = column;
        }
    }
    return violated;
}

void Model::check_compatible(const Table& table, const Summary& summary) const {
    for (const Index j : collinear.free_columns()) {
        if (summary.columns[j].constant())
            throw Error("{} is constant here, but not in the model to start from",
                        table.schema.describe_column(j));
    }
    for_each_own_block(*table.values, [&](Index /*first*/, const Array& block) {
        for (const Index column : violated_columns(block)) {
            if (column < 0) continue;
            throw Error(
                "{} is constant or follows from others in the model to start from, but not here",
                table.schema.describe_column(column));
        }
    });
}

Record Model::save() const {
    Record record = over_all_columns(mixture, collinear).save();
    record.values["kind"] = "gmm";
    schema.save(record);
    collinear.save(record);
    if (!classes.empty()) record.arrays["classes"] = Array::of(classes);
    return record;
}

Model Model::load(const Record& record) {
    const Schema schema = Schema::load(record);
    record.array("means", {Record::any, schema.width()});
    const auto collinear = CollinearColumns::load(record, schema.width());
    Model model{schema, collinear, Mixture::load(record).marginal(collinear.free_columns())};
    model.classes = record.texts("classes");
    if (std::ssize(model.classes) > model.mixture.components())
        throw Error("there are more classes than components");
    if (model.mixture.dimensions() == 0) throw Error("every column is derived");
    model.mixture.check();
    return model;
}

}  // namespace latent::gmm
