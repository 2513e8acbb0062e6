#include "chain/pairing.hpp"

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

std::optional<RowPairing> pair_rows(const store::Document& table, const store::Document& results) {
    if (table.row_count() != results.row_count()) return {};
    RowPairing pairing{{}, share_all_features(table, results)};
    const auto shared = shared_columns(table, results);
    for (const SharedColumn& column : shared) {
        // Row numbers are made when a file is saved, in whatever order the rows then are.
        if (are_row_numbers(*column.in_table) && are_row_numbers(*column.in_results)) continue;
        if (const auto order = order_of_ids(rows_by_id(*column.in_results), *column.in_table)) {
            pairing = {*order, true};
            break;
        }
    }
    const MissingValues missing;
    for (const SharedColumn& column : shared) {
        if (first_mismatch(*pairing.arranged(column.in_results), *column.in_table, &missing))
            return {};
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

}  // namespace latent::chain
