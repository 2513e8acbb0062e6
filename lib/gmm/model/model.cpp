#include "gmm/model/model.hpp"

#include <cmath>

#include "math/eigen.hpp"
#include "table/views.hpp"

namespace latent::gmm {
namespace {

std::vector<Index> load_clusters(const Record& record, Index components) {
    if (!record.arrays.contains("component_clusters")) return first_indices(components);
    const auto numbers = record.numbers("component_clusters", {components});
    double next = 0;
    for (const double cluster : numbers) {
        if (cluster < 0 || cluster > next)
            throw Error("array component_clusters must number the clusters in order, from 0");
        next = std::max(next, std::floor(cluster) + 1);
    }
    return {numbers.begin(), numbers.end()};
}

/// The mixture of encoded rows, and its moments in the table's units.
void load_encoded(const Record& record, Model& model) {
    model.mixture = Mixture::load(record.group("encoded"));
    if (model.mixture.dimensions() != model.encoding.dimensions() ||
        model.mixture.categories.levels != model.encoding.levels())
        throw Error("the encoded mixture does not fit the encoding");
    const Index components = model.mixture.components();
    Mixture& moments = model.moments.emplace(Covariance::diag, components, model.schema.width());
    moments.means = record.matrix("means", components, model.schema.width());
    moments.covariances = record.matrix("variances", components, model.schema.width());
}

/// A box between the images of the noise's two corners.
Noise decoded_box(const Model& model, const Noise& noise) {
    Matrix<double> corners(2, model.mixture.width());
    std::ranges::copy(noise.low, corners.row(0).begin());
    std::ranges::copy(noise.high, corners.row(1).begin());
    Index at = model.mixture.dimensions();
    for (const auto& column : take(model.encoding.columns, model.encoding.categorical_columns())) {
        const auto last = static_cast<double>(column.levels() - 1);
        corners(0, at) = column.continuous ? last : 0;
        corners(1, at++) = last;
    }
    corners = model.decode(corners);
    Noise box{noise.weight, {}, {}};
    for (Index j = 0; j < corners.columns(); ++j) {
        box.low.push_back(std::min(corners(0, j), corners(1, j)));
        box.high.push_back(std::max(corners(0, j), corners(1, j)));
    }
    return box;
}

}  // namespace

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

Array Model::encode(const Array& rows, std::span<double> log_jacobians) const {
    return encoding.encode(collinear.free_part(rows), log_jacobians);
}

Rows Model::encoded(const Rows& rows) const {
    const Index width = encoding.dimensions() + std::ssize(encoding.levels());
    return transformed(
        rows, encoding.encoded_type(rows->type()), width,
        [model = *this](const Array& block, Index /*first*/) { return model.encode(block); });
}

Matrix<double> Model::decode(const Matrix<double>& codes) const {
    const Matrix<double> free = encoding.decode(codes);
    Matrix<double> rows(free.rows(), schema.width());
    for (Index i = 0; i < rows.rows(); ++i) collinear.complete(free.row(i), rows.row(i));
    return rows;
}

ColumnTreatment Model::column_treatment() const {
    ColumnTreatment treatment;
    for (Index d = 0; const Index j : collinear.free_columns()) {
        const ColumnEncoding& column = encoding.columns[d++];
        if (schema.is_categorical(j)) continue;
        if (!column.atoms.empty())
            (column.continuous ? treatment.spiked : treatment.discrete)
                .push_back(schema.columns[j]);
        if (column.transform != Transform())
            treatment.transforms.emplace_back(schema.columns[j], column.transform);
    }
    if (encoding.projection) treatment.principal_components = encoding.dimensions();
    return treatment;
}

Mixture Model::in_table_units() const {
    if (!moments) return over_all_columns(mixture, collinear);
    Mixture result = *moments;
    result.weights = mixture.weights;
    if (mixture.noise) result.noise = decoded_box(*this, *mixture.noise);
    return result;
}

Mixture Model::clusters_in_table_units() const {
    if (!is_merged()) return in_table_units();
    const Mixture parts = in_table_units().as(Covariance::diag);
    Mixture merged(Covariance::diag, clusters(), schema.width());
    merged.noise = parts.noise;
    for (Index k = 0; k < parts.components(); ++k)
        merged.weights[cluster_of[k]] += parts.weights[k];
    const auto share = [&](Index k) { return parts.weights[k] / merged.weights[cluster_of[k]]; };
    for (Index k = 0; k < parts.components(); ++k)
        as_eigen(merged.means).row(cluster_of[k]) += share(k) * as_eigen(parts.means).row(k);
    for (Index k = 0; k < parts.components(); ++k) {
        const auto offset =
            as_eigen(parts.means.row(k)) - as_eigen(merged.means.row(cluster_of[k]));
        as_eigen(merged.covariances.row(cluster_of[k])) +=
            share(k) * (as_eigen(parts.covariances.row(k)) + offset.cwiseAbs2());
    }
    set_modal_levels(*this, cluster_of, merged);
    return merged;
}

void set_modal_levels(const Model& model, std::span<const Index> group_of, Mixture& moments) {
    const Mixture& mixture = model.mixture;
    Categories masses(mixture.categories.levels, moments.components());
    for (Index k = 0; !masses.empty() && k < mixture.components(); ++k)
        as_eigen(masses.probabilities).row(group_of[k]) +=
            mixture.weights[k] * as_eigen(mixture.categories.probabilities).row(k);
    const auto columns = take(model.collinear.free_columns(), model.encoding.categorical_columns());
    for (Index c = 0; c < masses.columns(); ++c) {
        for (Index g = 0; model.schema.is_categorical(columns[c]) && g < moments.components();
             ++g) {
            const auto own = masses.of(g, c);
            moments.means(g, columns[c]) =
                static_cast<double>(std::ranges::max_element(own) - own.begin());
            moments.variance(g, columns[c]) = 0;
        }
    }
    for (const auto& [column, constant, terms] : model.collinear.derived) {
        for (Index g = 0; model.schema.is_categorical(column) && g < moments.components(); ++g) {
            double code = constant;
            for (const auto& term : terms) code += term.coefficient * moments.means(g, term.source);
            moments.means(g, column) = std::round(code);
            moments.variance(g, column) = 0;
        }
    }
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
            const double variance =
                moments ? moments->variance(0, term.source) : mixture.variance(0, d);
            slack += std::abs(term.coefficient) * std::sqrt(variance) / deviations_per_slack;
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
    Record record = in_table_units().save();
    if (moments) {
        // Variances alone are not the model's covariances, so they get another name.
        record.arrays["variances"] = record.arrays.extract("covariances").mapped();
        record.values["covariance"] = name_of(mixture.model);
        record.put("encoded", mixture.save());
    }
    record.values["kind"] = "gmm";
    schema.save(record);
    collinear.save(record);
    encoding.save(record);
    if (!classes.empty()) record.arrays["classes"] = Array::of(classes);
    if (is_merged()) record.arrays["component_clusters"] = Array::of(cluster_of);
    if (automatic) record.values["automatic"] = Index{1};
    return record;
}

Model Model::load(const Record& record) {
    const Schema schema = Schema::load(record);
    record.array("means", {Record::any, schema.width()});
    const auto collinear = CollinearColumns::load(record, schema.width());
    const auto free = collinear.free_columns();
    if (free.empty()) throw Error("every column is derived");
    Model model{schema, collinear, Encoding::load(record, std::ssize(free))};
    if (model.encoding.is_identity()) {
        model.mixture = Mixture::load(record).marginal(free);
        if (!model.mixture.categories.empty()) throw Error("its categories have no encoding");
    } else {
        load_encoded(record, model);
    }
    model.mixture.check();
    model.cluster_of = load_clusters(record, model.mixture.components());
    model.classes = record.texts("classes");
    if (std::ssize(model.classes) > model.clusters())
        throw Error("there are more classes than clusters");
    model.automatic = record.values.contains("automatic");
    return model;
}

}  // namespace latent::gmm
