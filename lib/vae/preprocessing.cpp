#include "vae/preprocessing.hpp"

#include <cmath>

#include "math/eigen.hpp"
#include "math/product/matmul.hpp"
#include "math/stats/pca.hpp"
#include "nn/parameters.hpp"

namespace latent::vae {
namespace {

constexpr Index max_input_components = 50;
/// An axis that few rows determine is noise, or one of those rows.
constexpr Index rows_per_input_component = 5;

/// Step 1. Returns the missing columns of each row that has some.
std::map<Index, std::vector<Index>> set_features(const Preprocessing& steps, const Array& block,
                                                 Index first, MatrixView<float> out) {
    const Schema& schema = steps.schema;
    const auto scaled = out.column_range(0, schema.width());
    steps.scaling.apply(block, first, scaled);
    std::map<Index, std::vector<Index>> missing;
    for (Index i = 0; block.type() >= Type::float32 && i < out.rows; ++i) {
        auto columns = zero_missing(scaled.row(i));
        if (!columns.empty()) missing[i] = std::move(columns);
    }
    if (out.columns == schema.width()) return missing;
    fill(out.column_range(schema.width(), out.columns - schema.width()), 0);
    block.visit_numbers([&](auto values) {
        for (Index j = 0, indicators = schema.width(); j < schema.width(); ++j) {
            if (!schema.is_categorical(j)) continue;
            for (Index i = 0; i < out.rows; ++i) {
                out(i, j) = 0;
                const auto code = static_cast<double>(values(first + i, j));
                if (!std::isnan(code)) out(i, indicators + static_cast<Index>(code)) = 1;
            }
            indicators += schema.level_count(j);
        }
    });
    return missing;
}

/// Makes up for the part of each axis that lies in the `missing` columns, but at most doubles it.
void scale_up(const Matrix<float>& axes, std::span<const Index> missing, std::span<float> scores) {
    const float whole = as_eigen(axes).row(0).squaredNorm();
    for (Index k = 0; k < axes.rows(); ++k) {
        float lost = 0;
        for (const Index j : missing) lost += axes(k, j) * axes(k, j);
        if (lost > 0) scores[k] /= std::max(1 - lost / whole, 0.5F);
    }
}

Matrix<float> uncorrected_points(const Preprocessing& steps, const Array& sample) {
    Matrix<float> inputs(sample.rows(), steps.width());
    steps.apply(sample, 0, inputs, false);
    return copy_of<float>(inputs.view().column_range(0, steps.value_width()));
}

}  // namespace

Index Preprocessing::feature_width() const {
    Index count = schema.width();
    for (Index j = 0; !schema.levels.empty() && j < schema.width(); ++j)
        count += schema.level_count(j);
    return count;
}

void Preprocessing::apply(const Array& block, Index first, MatrixView<float> out,
                          bool corrected) const {
    thread_local nn::AlignedMatrix buffer;
    const auto values = out.column_range(0, value_width());
    const auto features = axes.rows() > 0 ? buffer.reshape(out.rows, axes.columns()) : values;
    const auto missing = set_features(*this, block, first, features);
    if (axes.rows() > 0) {
        multiply(features, transposed(axes.view()), values, Precision::float32);
        for (const auto& [i, columns] : missing) scale_up(axes, columns, values.row(i));
    }
    if (corrected && !covariates.empty()) {
        const Matrix<float> design = sparse_design(block, {first, out.rows});
        for (Index i = 0; i < out.rows; ++i) correction.apply(values.row(i), design.row(i));
    }
    if (!flags_missing) return;
    const auto flags = out.column_range(values.columns, schema.width());
    fill(flags, 0);
    for (const auto& [i, columns] : missing) {
        for (const Index j : columns) flags(i, j) = 1;
    }
}

Matrix<float> Preprocessing::sparse_design(const Array& block, IndexRange rows) const {
    Matrix<float> design;
    block.visit_numbers([&](auto values) {
        design = copy_of<float>(values.row_range(rows.first, rows.count)
                                    .column_range(schema.width(), covariates.sparse_width()));
    });
    return design;
}

void Preprocessing::fit_components(const Array& sample) {
    Matrix<float> features(sample.rows(), feature_width());
    set_features(*this, sample, 0, features);
    const Index count = std::min({max_input_components, features.columns(),
                                  divide_up(sample.rows(), rows_per_input_component)});
    axes = principal_axes(features, count, 6);
    Matrix<float> scores(sample.rows(), count);
    multiply(features, transposed(std::as_const(axes).view()), scores, Precision::float32);
    const double variance = as_eigen(scores).cast<double>().array().square().mean();
    if (variance > 0) as_eigen(axes) /= static_cast<float>(std::sqrt(variance));
    if (covariates.empty()) return;
    correction = {{uncorrected_points(*this, sample), sparse_design(sample, {0, sample.rows()})},
                  covariates};
}

void Preprocessing::extend_correction(const Array& sample) {
    correction.extend(
        {uncorrected_points(*this, sample), sparse_design(sample, {0, sample.rows()})}, covariates);
}

void Preprocessing::save(Record& record) const {
    schema.save(record);
    record.put("input_scaling", scaling.save());
    encoding.save(record);
    covariates.save(record);
    if (flags_missing) record.values["flags_missing"] = Index{1};
    if (axes.rows() > 0) record.arrays["input_axes"] = Array::of(axes.view());
    if (!covariates.empty()) record.put("batch_correction", correction.save());
}

Preprocessing Preprocessing::load(const Record& record) {
    const Schema schema = Schema::load(record);
    if (schema.width() < 1) throw Error("the model has no columns");
    Preprocessing steps{schema, Scaling::load(record.group("input_scaling"), schema.width())};
    if (const auto encoding = Encoding::load(record, schema.width()); !encoding.is_identity()) {
        steps.encoding = encoding;
        for (const auto& column : encoding.columns)
            steps.scaling.transforms.push_back(column.transform);
    }
    steps.covariates = Covariates::load(record);
    steps.flags_missing = record.values.contains("flags_missing");
    if (record.arrays.contains("input_axes")) {
        const Index features = steps.feature_width();
        const Index count = record.array("input_axes", {Record::any, features}).rows();
        steps.axes = copy_of<float>(record.matrix("input_axes", count, features).view());
    }
    if (!steps.covariates.empty())
        steps.correction =
            BatchCorrection::load(record.group("batch_correction"), steps.value_width(),
                                  std::ssize(steps.covariates.terms));
    return steps;
}

}  // namespace latent::vae
