#include "chain/pairing.hpp"

#include <unordered_map>

#include "formats/infer/roles.hpp"
#include "formats/one_hot.hpp"
#include "table/categories.hpp"
#include "table/views.hpp"

namespace latent::chain {
namespace {

struct SharedColumn {
    Rows in_table;
    Rows in_results;
};

/// The annotations of the results that came from a table, where `table` has them too.
std::vector<SharedColumn> shared_columns(const store::Document& table,
                                         const store::Document& results) {
    std::vector<SharedColumn> shared;
    for (const auto& [name, values] : results.rows) {
        if (formats::is_result_name(name) || name.starts_with("previous_")) continue;
        if (const auto column = table.find_column(name)) shared.push_back({column->values, values});
    }
    return shared;
}

/// The order that pairs the rows, if each has a value of its own, and both sides have the same.
std::optional<std::vector<Index>> order_by_id(const SharedColumn& column) {
    const Strings ids = as_names(*column.in_results);
    std::unordered_map<std::string_view, Index> unpaired;
    for (const auto& id : ids) {
        if (id.empty() || !unpaired.emplace(id, std::ssize(unpaired)).second) return {};
    }
    std::vector<Index> order;
    for (const auto& id : as_names(*column.in_table)) {
        const auto found = unpaired.extract(id);
        if (!found) return {};
        order.push_back(found.mapped());
    }
    return order;
}

/// A missing value agrees with anything, since the other may have been imputed.
bool values_agree(const RowSource& one, const RowSource& other) {
    const auto same = [](const std::string& a, const std::string& b) {
        return a == b || a.empty() || b.empty() ||
               (parse_double(a) && parse_double(a) == parse_double(b));
    };
    for (Index first = 0, step = block_rows(1); first < one.rows(); first += step) {
        const auto names = [&](const RowSource& values) {
            return as_names(*rows_of(values.block(first, std::min(step, one.rows() - first))));
        };
        if (!std::ranges::equal(names(one), names(other), same)) return false;
    }
    return true;
}

/// Those of the table's rows over the features `columns`; null if it lacks any of them.
Rows fingerprints_over(store::Document table, const Strings& columns) {
    if (table.fingerprints.values && table.fingerprints.columns == columns)
        return table.fingerprints.values;
    if (const Rows texts = columns.size() == 1 ? table.rows.find(columns[0]) : nullptr;
        texts && texts->type() == Type::text)
        return fingerprints_of(hashes_of_texts(*texts));
    table.restore_columns(columns);
    Progress silent;
    for (const auto& categorical : formats::categoricals_among(columns, table))
        one_hot_encode(table, categorical, silent);
    if (!table.data) return nullptr;
    const auto& [values, schema] = *table.data;
    const auto places = find_columns(schema.columns, columns);
    const bool same_width = schema.width() == std::ssize(columns);
    if (std::ranges::count(places, -1) == 0 &&
        (same_width || columns != unnamed_columns(std::ssize(columns))))
        return fingerprints_of(with_columns(values, places));
    const bool by_position = are_unnamed(columns) || are_unnamed(schema.columns);
    return same_width && by_position ? fingerprints_of(values) : nullptr;
}

/// The stored ones. Results from another program have none, but may have columns of the table.
Fingerprints expected_fingerprints(const store::Document& table, const store::Document& results) {
    if (!results.stages.empty() || !results.data || !table.data) return results.fingerprints;
    const Schema& schema = results.data->schema;
    const Strings columns = schema.columns_not_in({schema.columns_not_in(table.data->schema)});
    return {columns, columns.empty() ? nullptr : fingerprints_over(results, columns)};
}

/// Whether all features of the model are categories, which both have among their annotations.
bool share_all_features(const store::Document& table, const store::Document& results) {
    const auto is_shared = [&](const Feature& feature) {
        return feature.is_categorical() && table.find_column(feature.name) &&
               results.rows.find(feature.name);
    };
    return !results.stages.empty() &&
           std::ranges::all_of(features_of(Schema::load(results.stages[0])), is_shared);
}

}  // namespace

Rows RowPairing::arranged(const Rows& values) const {
    return order.empty() ? values : rows_of(gathered(*in_memory(values), order));
}

std::optional<RowPairing> pair_rows(const store::Document& table, const store::Document& results) {
    if (table.row_count() != results.row_count()) return {};
    RowPairing pairing{{}, share_all_features(table, results)};
    const auto shared = shared_columns(table, results);
    for (const SharedColumn& column : shared) {
        // Row numbers are made when a file is saved, in whatever order the rows then are.
        if (are_row_numbers(*column.in_table) && are_row_numbers(*column.in_results)) continue;
        if (const auto order = order_by_id(column)) {
            pairing = {std::ranges::is_sorted(*order) ? std::vector<Index>() : *order, true};
            break;
        }
    }
    for (const SharedColumn& column : shared) {
        if (!values_agree(*column.in_table, *pairing.arranged(column.in_results))) return {};
    }
    const auto [features, expected] =
        pairing.verified ? results.fingerprints : expected_fingerprints(table, results);
    if (const Rows found = expected ? fingerprints_over(table, features) : nullptr) {
        pairing.verified = true;
        if (found->all().to_vector<std::uint16_t>() !=
            pairing.arranged(expected)->all().to_vector<std::uint16_t>())
            return {};
    }
    // The rows of an array without names can only be paired by position.
    return pairing.verified || are_unnamed(features) ? std::optional(pairing) : std::nullopt;
}

void report_pairing(const RowPairing& pairing, const store::Document& table,
                    const store::Document& results, Progress& progress) {
    if (!pairing.verified) {
        progress.warn(
            fmt::format("taking the rows of {} and {} in order; they share no id or features by "
                        "which to check that",
                        table.name, results.name));
    } else if (!pairing.order.empty()) {
        progress.note(fmt::format("pairing the rows of {} and {} by id", table.name, results.name));
    }
}

bool are_row_numbers(const RowSource& values) {
    std::optional<std::int64_t> last;
    for (Index first = 0, step = block_rows(1); first < values.rows(); first += step) {
        const Array block = values.block(first, std::min(step, values.rows() - first));
        for (const auto& name : as_names(*rows_of(block))) {
            const auto number = parse_integer(name);
            if (!number || (last && !(*number > *last && *number - 1 == *last))) return false;
            last = number;
        }
    }
    return true;
}

}  // namespace latent::chain
