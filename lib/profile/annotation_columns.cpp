#include "profile/annotation_columns.hpp"

#include "chain/stages/stage.hpp"
#include "formats/infer/categorical_columns.hpp"
#include "formats/infer/roles.hpp"
#include "formats/one_hot.hpp"
#include "table/categories.hpp"
#include "table/row_comparison.hpp"

namespace latent::profile {
namespace {

/// On import, a column such as "Class" became "label".
std::string name_in_file(const store::Document& document, const std::string& entry) {
    for (const auto& name : document.import_options.texts("column_order")) {
        if (entry == "label" && store::is_label_name(name) && !document.rows.find(name))
            return name;
    }
    return entry;
}

/// Whether labels that are numbers stand for classes, and are not the target of a regression: they
/// are whole, and an average one recurs.
bool are_classes(const LevelCounts& counts, Index rows) {
    const auto is_whole = [](const auto& level) { return parse_integer(level.first).has_value(); };
    return std::ssize(counts) <= std::min(rows / 2, most_levels) &&
           std::ranges::all_of(counts, is_whole);
}

}  // namespace

std::vector<AnnotationColumn> annotation_columns(store::Document document, const std::string& by,
                                                 Progress& progress) {
    const Strings entries = document.rows.names();
    const Schema model = document.model_schema();
    const auto encoded = formats::categoricals_among(
        document.data ? document.data->schema.columns : Strings(), document);
    const Index clustering_stages = std::ranges::count_if(document.stages, [](const Record& stage) {
        return chain::describe_stage(stage).clusters.has_value();
    });
    std::vector<AnnotationColumn> columns;
    Strings left_out;
    Strings results;
    for (const auto& entry : entries) {
        if (entry == by || std::ranges::count(encoded, entry, &formats::Categorical::name) > 0)
            continue;
        if (formats::is_result(entry, entries, clustering_stages)) {
            results.push_back(entry);
            continue;
        }
        const std::string name = name_in_file(document, entry);
        const Rows typed = document.set_aside(entry);
        const Rows values = as_numbers(typed, document.number_style());
        LevelCounts counts;
        count_levels(*typed, counts);
        const bool text = values->type() == Type::text;
        const bool is_id = formats::is_identifier_name(name) || are_row_numbers(*values) ||
                           (text && !formats::has_recurring_levels(*values));
        const bool fitted = model.levels.contains(name) && std::ssize(counts) <= most_levels;
        const bool classes = (entry == "label" || formats::original_name(entry) == "cluster") &&
                             are_classes(counts, values->rows());
        if (counts.empty() || (is_id && !fitted)) {
            left_out.push_back(name);
        } else if (text || fitted || classes) {
            columns.push_back({name, typed, sorted_levels(counts)});
        } else {
            columns.push_back({name, values});
        }
    }
    if (!results.empty())
        progress.note("leaving out as the results of a model: " + listed(results));
    if (!left_out.empty())
        progress.note("leaving out as ids, free text or empty: " + listed(left_out));
    return columns;
}

}  // namespace latent::profile
