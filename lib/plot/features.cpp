#include "plot/features.hpp"

#include "math/random.hpp"
#include "parallel/parallel_for.hpp"
#include "plot/draw/axes.hpp"
#include "preprocess/encoding/encoding_choice.hpp"
#include "table/views.hpp"
#include "vae/likelihood/family.hpp"
#include "vae/preprocessing.hpp"

namespace latent::plot {
namespace {

/// More features than this are reduced to principal components.
constexpr Index most_compared_features = 100;

/// Some rows, in about 80 MB. A value that is not drawable is missing, and an empty column is 0.
Table scaling_sample(const Table& table) {
    const Index count = std::clamp<Index>(10'000'000 / table.schema.width(), 1000, 20'000);
    Array sample =
        gathered(*table.values, Random(0, "features").subset(table.values->rows(), count));
    sample.visit_numbers([]<class T>(MatrixView<T> values) {
        if constexpr (std::is_floating_point_v<T>) {
            std::vector<bool> has_value(values.columns);
            for (Index i = 0; i < values.rows; ++i) {
                for (Index j = 0; j < values.columns; ++j) {
                    has_value[j] = has_value[j] || is_drawable(values(i, j));
                    if (!is_drawable(values(i, j))) values(i, j) = NAN;
                }
            }
            for (Index j = 0; j < values.columns; ++j) {
                if (!has_value[j]) values(0, j) = 0;
            }
        }
    });
    return {rows_of(sample), table.schema};
}

/// Whether the columns are pixels, or the units of an embedding.
bool has_one_unit(const Schema& schema) {
    return !schema.image_shape.empty() || !schema.encoder.empty() ||
           schema.columns == latent_columns(schema.width());
}

Scaling scaling_to_compare(const Table& sample) {
    const Schema& schema = sample.schema;
    const Summary summary = summarise(sample, MissingPolicy::allow);
    if (const auto library_size = library_size_if_counts(sample, summary))
        return vae::logarithmic_scaling(sample, *library_size);
    // A few named columns are measurements of different things, and may be skewed.
    const bool measurements = !are_unnamed(schema.columns) && !has_one_unit(schema) &&
                              !is_wide(schema, first_indices(schema.width()));
    if (measurements || !schema.levels.empty())
        return vae::gaussian_family.design(sample, summary, {.transform = {}}).input_scaling;
    std::vector<double> deviations(schema.width());
    std::ranges::transform(summary.columns, deviations.begin(), &ColumnSummary::deviation);
    return standardising(*sample.values, summary, !have_different_units(schema, deviations));
}

void set_compared_features(const vae::Preprocessing& steps, const Array& block,
                           MatrixView<float> out) {
    parallel_ranges(out.rows, 64, [&](Index first, Index count) {
        run_as_task([&] { steps.apply(block, first, out.row_range(first, count)); });
    });
    block.visit_numbers([&](auto values) {
        for (Index i = 0; i < out.rows; ++i) {
            if (std::ranges::none_of(values.row(i), is_drawable)) out(i, 0) = NAN;
        }
    });
}

}  // namespace

Rows features_to_compare(const Table& table) {
    const Table sample = scaling_sample(table);
    vae::Preprocessing steps{table.schema, scaling_to_compare(sample)};
    // Products run on one thread each, or their bits and so the layout would depend on the threads.
    if (steps.feature_width() > most_compared_features)
        run_as_task([&] { steps.fit_components(sample.values->all()); });
    const auto make = [steps, rows = table.values](Index start, Index count) {
        Array features(Type::float32, {count, steps.width()});
        for_each_block(*rows, {start, count}, block_rows(rows->columns()),
                       [&](Index first, const Array& block) {
                           set_compared_features(
                               steps, block,
                               features.matrix<float>().row_range(first - start, block.rows()));
                       });
        return features;
    };
    return lazy_rows(Type::float32, {table.values->rows(), steps.width()}, make);
}

Table log_normalised_if_counts(const Table& table) {
    const Table sample = scaling_sample(table);
    const auto size = library_size_if_counts(sample, summarise(sample, MissingPolicy::allow));
    return size ? embedding_table(log_normalised(table.values, *size)) : table;
}

// More than tenfold. The least quarter is left out, as it may be all but constant.
bool have_different_units(const Schema& schema, std::vector<double> deviations) {
    std::erase(deviations, 0);
    std::ranges::sort(deviations);
    return !deviations.empty() && !has_one_unit(schema) &&
           deviations.back() > 10 * deviations[(deviations.size() - 1) / 4];
}

}  // namespace latent::plot
