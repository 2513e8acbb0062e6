#include "formats/read/join.hpp"

#include <cmath>

#include "formats/annotated_array.hpp"
#include "table/views.hpp"

namespace latent::formats {
namespace {

/// The places of the columns of `schema` that `other` has too.
std::vector<Index> shared_columns(const Schema& schema, const Schema& other) {
    auto places = find_columns(schema.columns, other.columns);
    std::erase(places, -1);
    std::ranges::sort(places);
    return places;
}

Table shared_part(const Table& table, const Schema& other) {
    const auto places = shared_columns(table.schema, other);
    return {with_columns(table.values, places),
            table.schema.with_columns(take(table.schema.columns, places))};
}

Schema union_of_columns(const std::vector<store::Document>& parts) {
    Schema all;
    for (const auto& part : parts) {
        const Schema own = part.table().schema;
        if (are_unnamed(own.columns)) {
            throw Error(
                "{} has no column names for --join to match; give it a header, or stack "
                "by position without --join",
                part.name);
        }
        std::ranges::copy(own.columns_not_in(all), std::back_inserter(all.columns));
    }
    return all;
}

Schema intersection_of_columns(const std::vector<store::Document>& parts) {
    Schema shared = parts[0].table().schema;
    for (const auto& part : parts) {
        const Schema own = part.table().schema;
        const auto places = shared_columns(shared, own);
        if (places.empty()) {
            throw Error(
                "--join inner leaves no column: the inputs before {} share {}, and it has {}; "
                "rename the columns, or use --join outer",
                part.name, listed(shared.columns), listed(own.columns));
        }
        shared.columns = take(shared.columns, places);
    }
    return shared;
}

/// The shared columns must pass the checks of plain stacking, such as that on repeated names.
void require_shared_columns_match(const Table& table, const Table& first) {
    if (shared_columns(table.schema, first.schema).empty()) return;
    match_columns(shared_part(table, first.schema), shared_part(first, table.schema).schema);
}

/// `table` with just those columns, which hold NaN if it lacks them.
Table with_joined_columns(const Table& table, const Strings& columns) {
    const Schema& own = table.schema;
    if (own.columns == columns) return table;
    Schema schema{.columns = columns, .repeats = own.repeats, .encoder = own.encoder};
    auto places = find_columns(own.columns, columns);
    for (Index j = 0; j < schema.width(); ++j) {
        if (places[j] >= 0 && own.signs.contains(own.columns[places[j]]))
            schema.signs[columns[j]] = own.signs.at(own.columns[places[j]]);
    }
    Rows values = table.values;
    if (std::ranges::count(places, -1) > 0) {
        values = side_by_side({values, constant_rows(NAN, {values->rows(), 1})});
        std::ranges::replace(places, -1, own.width());
    }
    return {with_columns(values, places), schema};
}

/// "dropping 2 of its 5 columns (a, b)"
std::string describe_join(const Schema& own, const Schema& joined, Join kind) {
    const bool inner = kind == Join::inner;
    const Strings differing = inner ? own.columns_not_in(joined) : joined.columns_not_in(own);
    const std::string which = differing.empty() ? "" : fmt::format(" ({})", listed(differing));
    return inner ? fmt::format("dropping {} of its {}{}", differing.size(),
                               counted(own.width(), "column"), which)
                 : fmt::format("missing {} of the {}{}", differing.size(),
                               counted(joined.width(), "column"), which);
}

}  // namespace

void join_columns(std::vector<store::Document>& parts, Join kind, Progress& progress) {
    const Schema all = union_of_columns(parts);
    // A feature of one input may have been set aside in another, as empty or as counting up by one.
    for (auto& part : parts) part.restore_columns(all.columns);
    const Schema joined = kind == Join::outer ? all : intersection_of_columns(parts);
    const Table first = parts[0].table();
    for (auto& part : parts) {
        const Table table = part.table();
        within(part.name, [&] { require_shared_columns_match(table, first); });
        progress.note(fmt::format("{}: {}", part.name, describe_join(table.schema, joined, kind)));
        part.data = with_joined_columns(table, joined.columns);
    }
}

}  // namespace latent::formats
