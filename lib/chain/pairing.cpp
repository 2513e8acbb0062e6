#include "chain/pairing.hpp"

#include "formats/features.hpp"
#include "formats/infer/roles.hpp"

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
    const auto [values, by_name] = formats::find_features(table, columns);
    const bool found =
        values && (by_name || are_unnamed(columns) || are_unnamed(table.table().schema.columns));
    return found ? fingerprints_of(values) : nullptr;
}

/// The stored ones. Results from another program have none, but may have columns of the table.
Fingerprints expected_fingerprints(const store::Document& table, const store::Document& results) {
    if (!results.stages.empty() || !results.data || !table.data) return results.fingerprints;
    const Schema& schema = results.data->schema;
    const Strings columns = schema.columns_not_in({schema.columns_not_in(table.data->schema)});
    return {columns, columns.empty() ? nullptr : fingerprints_over(results, columns)};
}

}  // namespace

std::optional<RowPairing> pair_rows(const store::Document& table, const store::Document& results) {
    if (table.row_count() != results.row_count()) return {};
    const auto is_shared = [&](const std::string& name) {
        return table.find_column(name) && results.rows.find(name);
    };
    RowPairing pairing{{}, formats::has_only_categories(results, is_shared)};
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
