#include "table/table.hpp"

#include <cmath>
#include <set>
#include <unordered_map>

#include "math/finite.hpp"
#include "table/views.hpp"

namespace latent {
namespace {

Strings numbered(char prefix, Index count) {
    Strings result;
    for (Index i = 1; i <= count; ++i) result.push_back(prefix + std::to_string(i));
    return result;
}

void check_values(const Array& block, Index first, const Schema& schema, bool allow_missing) {
    if (all_finite(block)) return;
    block.visit_numbers([&]<class T>(MatrixView<T> values) {
        if constexpr (std::is_floating_point_v<T>) {
            const auto all = block.as<T>();
            const auto bad = std::ranges::find_if(all, [&](T value) {
                return !std::isfinite(value) && !(allow_missing && std::isnan(value));
            });
            if (bad == all.end()) return;
            const Index at = bad - all.begin();
            throw Error("row {}, {} {}", first + at / values.columns + 1,
                        schema.describe_column(at % values.columns),
                        std::isinf(*bad)
                            ? "is infinite"
                            : "is a missing value (NaN), which this tool cannot use; impute it, or "
                              "leave the column out with latent-import --drop");
        }
    });
}

/// The levels of all columns are stored as one list, with the number that each column has.
void save_levels(const Schema& schema, Record& record) {
    if (schema.levels.empty()) return;
    Strings columns;
    Strings all;
    std::vector<Index> counts;
    for (const auto& [name, levels] : schema.levels) {
        columns.push_back(name);
        all.insert(all.end(), levels.begin(), levels.end());
        counts.push_back(std::ssize(levels));
    }
    record.arrays["categorical_columns"] = Array::of(columns);
    record.arrays["levels"] = Array::of(all);
    record.arrays["level_counts"] = Array::of(counts);
}

std::map<std::string, Strings> load_levels(const Record& record) {
    const Strings columns = record.texts("categorical_columns");
    if (columns.empty()) return {};
    const Strings all = record.texts("levels");
    const auto counts = record.array("level_counts", {std::ssize(columns)}).to_vector<Index>();
    std::map<std::string, Strings> levels;
    auto next = all.begin();
    for (std::size_t j = 0; j < columns.size(); next += counts[j++]) {
        if (counts[j] < 1 || counts[j] > all.end() - next)
            throw Error("the levels of column {} are damaged", in_quotes(columns[j]));
        levels[columns[j]].assign(next, next + counts[j]);
    }
    return levels;
}

}  // namespace

Strings Schema::columns_not_in(const Schema& other) const {
    const auto places = find_columns(columns, other.columns);
    const std::set taken(places.begin(), places.end());
    Strings rest;
    for (Index j = 0; j < width(); ++j) {
        if (!taken.contains(j)) rest.push_back(columns[j]);
    }
    return rest;
}

std::string Schema::describe_column(Index column) const {
    return "column " +
           (are_unnamed(columns) ? columns[column].substr(1) : in_quotes(columns[column]));
}

void Schema::save(Record& record) const {
    record.arrays["columns"] = Array::of(columns);
    if (!image_shape.empty()) record.arrays["image_shape"] = Array::of(image_shape);
    Strings each;
    for (const auto& name : columns) each.push_back(signs.contains(name) ? signs.at(name) : "");
    if (!signs.empty()) record.arrays["signs"] = Array::of(each);
    if (!repeats.empty()) record.arrays["repeated_columns"] = Array::of(repeats);
    Strings type_names;
    for (const ColumnType type : types) type_names.push_back(name_of(type));
    if (!types.empty()) record.arrays["column_types"] = Array::of(type_names);
    save_levels(*this, record);
    if (!encoder.empty()) record.values["input_encoder"] = encoder;
}

Schema Schema::load(const Record& record) {
    Schema schema{record.array("columns", {Record::any}).to_vector<std::string>()};
    if (record.arrays.contains("image_shape"))
        schema.image_shape = record.array("image_shape", {3}).to_vector<Index>();
    const Strings signs = record.texts("signs");
    for (std::size_t j = 0; j < std::min(signs.size(), schema.columns.size()); ++j) {
        if (!signs[j].empty()) schema.signs[schema.columns[j]] = signs[j];
    }
    schema.repeats = record.texts("repeated_columns");
    schema.levels = load_levels(record);
    if (record.values.contains("input_encoder")) schema.encoder = record.text("input_encoder");
    if (!record.arrays.contains("column_types")) return schema;
    for (const auto& name :
         record.array("column_types", {schema.width()}).to_vector<std::string>()) {
        const auto type = parse_choice<ColumnType>(name);
        if (!type) throw Error("column type {} is not known to this version", in_quotes(name));
        schema.types.push_back(*type);
    }
    for (Index j = 0; j < schema.width(); ++j) {
        if (schema.is_categorical(j) && !schema.levels.contains(schema.columns[j]))
            throw Error("{} is categorical, but has no levels", schema.describe_column(j));
    }
    return schema;
}

std::string encoder_identity(std::string_view name, std::string_view digest) {
    return fmt::format("{}@{}", name, digest);
}

bool same_encoder(const Schema& one, const Schema& other) {
    return !one.encoder.empty() && !other.encoder.empty() &&
           split(one.encoder, '@').back() == split(other.encoder, '@').back();
}

void refuse_other_encoder(const Schema& present, const Schema& wanted) {
    if (present.encoder.empty() || wanted.encoder.empty() || same_encoder(present, wanted)) return;
    throw Error(
        "its rows come from the encoder {}, where {} is needed; run latent-embed with the same "
        "encoder and options for both",
        present.encoder, wanted.encoder);
}

Rows Table::column(std::string_view name) const {
    const auto at = position(schema.columns, name);
    return at ? with_columns(values, {*at}) : nullptr;
}

Strings unnamed_columns(Index count) {
    return numbered('V', count);
}

bool are_unnamed(std::span<const std::string> columns) {
    return std::ranges::all_of(columns, [](std::string_view name) {
        return name.starts_with('V') && parse_integer(name.substr(1));
    });
}

bool positions_identify(const Strings& present, const Strings& wanted) {
    return are_unnamed(present) && wanted != unnamed_columns(std::ssize(wanted));
}

Schema unique_columns(const Strings& names) {
    Schema schema;
    std::unordered_map<std::string, Index> copies;
    for (const auto& given : names) {
        const std::string base = given.empty() ? fmt::format("V{}", schema.width() + 1) : given;
        std::string& name = schema.columns.emplace_back(base);
        while (!copies.emplace(name, 0).second) name = fmt::format("{}.{}", base, ++copies[base]);
        if (!given.empty() && name != given) schema.repeats.push_back(name);
    }
    return schema;
}

Strings latent_columns(Index count) {
    return numbered('z', count);
}

Table embedding_table(const Rows& embedding) {
    return {embedding, {latent_columns(embedding->columns())}};
}

void refuse_infinity(const Array& block, Index first, const Schema& schema) {
    check_values(block, first, schema, true);
}

void require_finite(const Array& block, Index first, const Schema& schema) {
    check_values(block, first, schema, false);
}

void require_finite(const Table& table) {
    for_each_own_block(*table.values, [&](Index first, const Array& block) {
        require_finite(block, first, table.schema);
    });
}

}  // namespace latent
