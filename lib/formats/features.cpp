#include "formats/features.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <unordered_map>
#include <utility>

#include "formats/annotated_array.hpp"
#include "formats/one_hot.hpp"
#include "table/categories.hpp"
#include "table/views.hpp"

namespace latent::formats {
namespace {

Rows parsed_numbers(const Strings& names) {
    std::vector<double> numbers;
    for (const auto& name : names) numbers.push_back(parse_double(name).value_or(NAN));
    return rows_of(Array::of(numbers));
}

/// Numbers if the levels, and any values that were `typed`, are numbers; else text.
Rows level_column(MatrixView<const double> rows, const Feature& feature, const Rows& typed) {
    Strings names = level_names(rows, feature);
    if (typed) {
        for_each_name(*typed, [&](Index row, const std::string& name) {
            if (!name.empty()) names[row] = name;
        });
    }
    const bool numeric = (!typed || typed->type() != Type::text) &&
                         as_names(*parsed_numbers(feature.levels)) == feature.levels;
    return numeric ? parsed_numbers(names) : rows_of(Array::of(names));
}

Table matched_numbers(const store::Document& document, const Schema& wanted, Progress& progress) {
    Table whole = document.table();
    const Strings lacking = take(wanted.columns, lacking_counts(whole.schema, wanted));
    if (const Index count = std::ssize(lacking)) {
        progress.note(fmt::format("{} lacks {} of the model's {}, which count as missing: {}",
                                  document.name, count, counted(wanted.width(), "column"),
                                  listed(lacking)));
        whole.values =
            side_by_side({whole.values, constant_rows(NAN, {whole.values->rows(), count})});
        std::ranges::copy(lacking, std::back_inserter(whole.schema.columns));
    }
    return within(document.name, [&] { return match_columns(whole, wanted); });
}

}  // namespace

Strings columns_in_order(const store::Document& document) {
    const Strings order = document.feature_order.empty()
                              ? document.import_options.texts("column_order")
                              : document.feature_order;
    std::unordered_map<std::string, std::size_t> places;
    for (const auto& name : order) {
        const bool renamed = store::is_label_name(name) && !document.rows.find(name);
        places.emplace(renamed ? "label" : name, places.size());
    }
    Strings names = document.column_names();
    std::ranges::stable_sort(names, {}, [&](const std::string& name) {
        return places.contains(name) ? places.at(name) : places.size();
    });
    return names;
}

Schema schema_with_categories(store::Document& document, const Strings& categorical, Coding coding,
                              Index fewest) {
    const Strings order = columns_in_order(document);
    std::map<std::string, Strings> levels;
    for (const auto& name : categorical)
        levels[name] = find_levels({&document, 1}, name, fewest).levels;
    const Schema numbers = document.has_table() ? document.table().schema : Schema();
    Schema schema = numbers.with_columns({});
    schema.levels = levels;
    std::set unplaced(numbers.columns.begin(), numbers.columns.end());
    unplaced.insert(categorical.begin(), categorical.end());
    for (const auto& name : order) {
        if (unplaced.erase(name) == 0) continue;
        if (levels.contains(name) && coding == Coding::one_hot) {
            for (const auto& level : levels.at(name))
                schema.columns.push_back(indicator_name(name, level));
        } else {
            schema.columns.push_back(name);
        }
        if (coding == Coding::codes)
            schema.types.push_back(levels.contains(name) ? ColumnType::categorical
                                                         : ColumnType::continuous);
    }
    return schema;
}

ExpectedSchema expected_schema_of(const Schema& schema) {
    ExpectedSchema expected{numeric_part(schema).columns};
    for (const auto& [name, levels] : schema.levels) {
        expected.set_aside.push_back(name);
        for (const auto& level : levels) {
            if (MissingValues().is_missing_token(level)) expected.not_missing.push_back(level);
        }
    }
    return expected;
}

void set_aside_categories(store::Document& document, const Schema& schema) {
    if (!document.data || schema.levels.empty()) return;
    const Strings present = document.data->schema.columns;
    const auto features = features_of(schema);
    const auto places = find_columns(present, feature_names(schema));
    for (std::size_t i = 0; i < features.size(); ++i) {
        if (features[i].is_categorical() && places[i] >= 0 && !document.rows.find(features[i].name))
            document.set_aside(present[places[i]]);
    }
}

void set_aside_covariates(store::Document& document, const Strings& names) {
    for (const auto& name : names) {
        if (document.data && position(document.data->schema.columns, name))
            document.set_aside(name);
    }
}

Annotation category_column(const store::Document& document, const std::string& name) {
    const Strings present = document.rows.names();
    const Index place = find_columns(present, {name})[0];
    std::string own = place < 0 ? name : present[place];
    // The column "class" of a text table is "label" in its import, and the other way round.
    if (const auto label = std::ranges::find_if(present, store::is_label_name);
        place < 0 && store::is_label_name(name) && label != present.end())
        own = *label;
    return {own, store::Document(document).set_aside(own)};
}

std::vector<Index> lacking_counts(const Schema& present, const Schema& wanted) {
    if (wanted.types.empty() || wanted.types[0] != ColumnType::count ||
        are_unnamed(present.columns) || are_unnamed(wanted.columns))
        return {};
    const auto places = find_columns(present.columns, wanted.columns);
    const auto lacking = indices_where(wanted.width(), [&](Index j) { return places[j] < 0; });
    return 2 * std::ssize(lacking) > wanted.width() ? std::vector<Index>() : lacking;
}

Table match_features(store::Document document, const Schema& wanted, Progress& progress) {
    if (wanted.levels.empty()) return matched_numbers(document, wanted, progress);
    set_aside_categories(document, wanted);
    std::vector<Rows> sides;
    const Schema numbers = numeric_part(wanted);
    if (numbers.width() > 0) sides.push_back(matched_numbers(document, numbers, progress).values);

    // The numbers come first among the sides, and `places` puts all in the order that is wanted.
    std::vector<Index> places(wanted.width());
    Index next_number = 0;
    Index next_category = numbers.width();
    for (const Feature& feature : features_of(wanted)) {
        Index& next = feature.is_categorical() ? next_category : next_number;
        for (Index j = feature.columns.first; j < feature.columns.end(); ++j) places[j] = next++;
        if (!feature.is_categorical()) continue;
        const Categorical categorical{feature.name, feature.levels};
        const Rows codes = code_levels(*category_column(document, feature.name).values, categorical,
                                       document.name, progress);
        sides.push_back(feature.one_hot ? indicators(codes, categorical, Type::float32, 0) : codes);
    }
    return {with_columns(side_by_side(sides), places), wanted};
}

FoundFeatures find_features(store::Document& document, const Strings& columns) {
    Progress silent;
    for (const Categorical& categorical : categoricals_among(columns, document))
        one_hot_encode(document, categorical, silent);
    if (!document.data) return {};
    const auto& [values, schema] = *document.data;
    const auto places = find_columns(schema.columns, columns);
    const bool same_width = schema.width() == std::ssize(columns);
    if (std::ranges::count(places, -1) == 0 &&
        (same_width || columns != unnamed_columns(std::ssize(columns))))
        return {with_columns(values, places), true};
    return {same_width ? values : nullptr, false};
}

bool has_only_categories(const store::Document& document, Callback<bool(const std::string&)> test) {
    const auto passes = [&](const Feature& feature) {
        return feature.is_categorical() && test(feature.name);
    };
    return !document.stages.empty() &&
           std::ranges::all_of(features_of(document.model_schema()), passes);
}

void name_levels(store::Document& document, const Annotations& typed) {
    if (!document.data || document.data->schema.levels.empty()) return;
    const Table table = *std::exchange(document.data, std::nullopt);
    const Matrix<double> rows = table.values->all().to_matrix();
    const Annotations results = std::exchange(document.rows, {});
    for (const Feature& feature : features_of(table.schema)) {
        if (feature.is_categorical())
            document.rows.add(feature.name,
                              level_column(rows.view(), feature, typed.find(feature.name)));
    }
    for (const auto& [name, values] : results) document.rows.add(name, values);
    if (const auto numeric = numeric_columns(table.schema); !numeric.empty())
        document.data = {with_columns(table.values, numeric), numeric_part(table.schema)};
    document.feature_order = feature_names(table.schema);
}

}  // namespace latent::formats
