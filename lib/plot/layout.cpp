#include "plot/layout.hpp"

#include "chain/chain.hpp"
#include "formats/features.hpp"
#include "neighbors/umap.hpp"
#include "plot/columns.hpp"
#include "plot/features.hpp"
#include "plot/projection.hpp"
#include "store/umap.hpp"
#include "table/categories.hpp"

namespace latent::plot {
namespace {

/// The columns of a model that was fitted to the data, if some of them are categorical.
std::optional<Schema> schema_with_levels(const store::Document& input) {
    if (input.embedding || input.stages.empty()) return {};
    const Schema schema = chain::Chain::of(input).schema();
    const bool has_rows =
        input.data || (input.row_count() > 0 && numeric_part(schema).width() == 0);
    return has_rows && !schema.levels.empty() ? std::optional(schema) : std::nullopt;
}

std::optional<Layout> default_layout(const store::Document& input) {
    if (store::kept_umap(input) || schema_with_levels(input)) return Layout::umap;
    const Table table = Coordinates::of(input).table;
    if (table.schema.width() <= 2) return {};
    const bool embedded = input.embedding || !table.schema.encoder.empty();
    return !embedded && within(input.name, [&] { return pca_suffices(table); }) ? Layout::pca
                                                                                : Layout::umap;
}

Plane projected(const store::Document& input, const Strings& columns, Progress& progress) {
    auto [table, mixture] =
        columns.empty() ? Coordinates::of(input) : Coordinates::of(input, columns);
    if (table.schema.width() < 2)
        throw Error("{} has only one column; draw it with latent-plot density", input.name);
    const bool reduced = table.schema.width() > 2;
    if (reduced)
        progress.note("taking the principal components of " + listed(table.schema.columns));
    if (reduced && !mixture)
        table = within(input.name, [&] { return log_normalised_if_counts(table); });
    const auto project = within(input.name, [&] { return Projection(table); });
    Plane plane{reduced ? std::optional(Layout::pca) : std::nullopt, project.titles};
    for_each_block(*table.values, [&](Index /*first*/, const Array& block) {
        const Matrix<double> rows = block.to_matrix();
        for (Index i = 0; i < rows.rows(); ++i) plane.points.push_back(project(rows.row(i)));
    });
    for (Index k = 0; mixture && k < mixture->components(); ++k)
        plane.contours.push_back(project.contour(*mixture, k));
    return plane;
}

}  // namespace

store::Document with_umap(store::Document input, const LayoutOptions& options, Progress& progress) {
    if (!options.anew && store::kept_umap(input)) {
        progress.note("using the kept UMAP; for a new one, give --seed");
        return input;
    }
    const auto schema = schema_with_levels(input);
    Progress silent;  // the model has been matched to these rows before
    const Table table =
        schema ? formats::match_features(input, *schema, silent) : Coordinates::of(input).table;
    progress.note(fmt::format("laying out {} of {} by UMAP", counted(table.values->rows(), "row"),
                              listed(table.schema.columns)));
    const Rows coordinates = within(input.name, [&] {
        return rows_of(Array::of(
            neighbors::umap(features_to_compare(table), {options.seed}, progress).view()));
    });
    store::drop_umap(input);
    store::keep_umap(input.rows, coordinates);
    return input;
}

Plane plane_of(const store::Document& input, const LayoutOptions& options, Progress& progress) {
    if (!options.columns.empty() ||
        (options.layout ? options.layout : default_layout(input)) != Layout::umap)
        return projected(input, options.columns, progress);
    const Matrix<double> places =
        store::kept_umap(with_umap(input, options, progress))->all().to_matrix();
    Plane plane{Layout::umap, {"UMAP 1", "UMAP 2"}};
    for (Index i = 0; i < places.rows(); ++i) plane.points.push_back({places(i, 0), places(i, 1)});
    return plane;
}

}  // namespace latent::plot
