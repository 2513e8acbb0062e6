#include "table/table.hpp"

#include <cmath>
#include <set>
#include <unordered_map>

#include "table/selection.hpp"

namespace latent {
namespace {

Strings numbered(char prefix, Index count) {
    Strings result;
    for (Index i = 1; i <= count; ++i) result.push_back(prefix + std::to_string(i));
    return result;
}

void check_values(const Array& block, Index first, const Schema& schema, bool allow_gaps) {
    block.visit_numbers([&]<class T>(MatrixView<T> values) {
        if constexpr (std::is_floating_point_v<T>) {
            const auto all = block.as<T>();
            const auto bad = std::ranges::find_if(all, [&](T value) {
                return !std::isfinite(value) && !(allow_gaps && std::isnan(value));
            });
            if (bad == all.end()) return;
            const Index at = bad - all.begin();
            throw Error("row {}, {} {}", first + at / values.columns + 1,
                        schema.describe_column(at % values.columns),
                        std::isinf(*bad)
                            ? "is infinite"
                            : "is a gap (NaN), which this tool cannot use; fill it, or "
                              "leave the column out with latent-import --drop");
        }
    });
}

/// Of images with different numbers of values.
[[noreturn]] void refuse_images(const Shape& found, const Shape& wanted) {
    std::string options;
    if (found[2] != wanted[2] && wanted[2] == 1) options += " --grey";
    if (found[0] != wanted[0] || found[1] != wanted[1])
        options += fmt::format(" --resize {},{}", wanted[0], wanted[1]);
    throw Error("has images of {} where {} are needed{}", describe(found), describe(wanted),
                options.empty() ? "" : "; read their folder with latent-import" + options);
}

}  // namespace

Strings Schema::besides(const Schema& other) const {
    const std::set taken(other.columns.begin(), other.columns.end());
    Strings rest = columns;
    std::erase_if(rest, [&](const std::string& name) { return taken.contains(name); });
    return rest;
}

std::string Schema::describe_column(Index column) const {
    return "column " +
           (are_unnamed(columns) ? columns[column].substr(1) : in_quotes(columns[column]));
}

void Schema::save(Record& record) const {
    record.arrays["columns"] = Array::of(columns);
    if (!image_shape.empty()) record.arrays["image_shape"] = Array::of(image_shape);
}

Schema Schema::load(const Record& record) {
    Schema schema{record.array("columns", {Record::any}).to_vector<std::string>()};
    if (record.arrays.contains("image_shape")) {
        schema.image_shape = record.array("image_shape", {3}).to_vector<Index>();
    }
    return schema;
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

bool numbers_tell(const Strings& present, const Strings& wanted) {
    return are_unnamed(present) && wanted != unnamed_columns(std::ssize(wanted));
}

Strings latent_columns(Index count) {
    return numbered('z', count);
}

Table embedding_table(const Rows& embedding) {
    return {embedding, {latent_columns(embedding->columns())}};
}

Table match_columns(const Table& table, const Schema& wanted) {
    const Strings& present = table.schema.columns;
    std::unordered_map<std::string_view, Index> positions;
    for (Index i = 0; i < std::ssize(present); ++i) positions.emplace(present[i], i);
    std::vector<Index> chosen;
    Strings missing;
    bool lacks_level = false;
    for (const auto& name : wanted.columns) {
        if (const auto found = positions.find(name); found != positions.end()) {
            chosen.push_back(found->second);
        } else {
            missing.push_back(in_quotes(name));
            lacks_level = lacks_level || name.find('=') != std::string::npos;
        }
    }
    const bool same_width = table.schema.width() == wanted.width();
    const bool by_number = are_unnamed(wanted.columns) && numbers_tell(present, wanted.columns) &&
                           present != unnamed_columns(wanted.width());
    if ((are_unnamed(present) || are_unnamed(wanted.columns)) && !by_number) {
        if (!same_width && !table.schema.image_shape.empty() && !wanted.image_shape.empty())
            refuse_images(table.schema.image_shape, wanted.image_shape);
        if (!same_width) {
            throw Error("has {} where {} are needed, and no names to match them by{}",
                        counted(table.schema.width(), "numeric column"), wanted.width(),
                        table.values->rows() == wanted.width()
                            ? "; it would fit after latent-import --transpose"
                            : "");
        }
        if (!missing.empty()) return {table.values, wanted};
    }
    if (!missing.empty()) {
        throw Error(
            "has no numeric column {}; it has {}{}", listed(missing), listed(present),
            lacks_level ? "; for one-hot columns, read it with latent-import --like MODEL" : "");
    }
    return {with_columns(table.values, chosen), wanted};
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
