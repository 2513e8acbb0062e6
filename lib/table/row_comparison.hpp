#pragma once

#include <unordered_map>

#include "table/missing.hpp"
#include "table/row_source.hpp"

/// Comparing a column of results, "ours", with one of the user's table, "theirs".
namespace latent {

struct Mismatch {
    Index row;
    std::string ours;
    std::string theirs;
};

/// The first row in which two columns differ. Given a rule for `missing` values, they agree with
/// anything: theirs may be spelled in any way, and ours may have been imputed.
std::optional<Mismatch> first_mismatch(const RowSource& ours, const RowSource& theirs,
                                       const MissingValues* missing = nullptr);

/// For each of their rows, that of ours; empty if the order is the same.
using RowOrder = std::vector<Index>;

Rows reordered(const Rows& values, const RowOrder& order);

using RowsById = std::unordered_map<std::string, Index>;

/// Empty unless every row has a value of its own.
RowsById rows_by_id(const RowSource& values);

/// The order that pairs the rows, if `theirs` holds the same ids.
std::optional<RowOrder> order_of_ids(const RowsById& ours, const RowSource& theirs);

/// Whether the values are whole numbers, each one more than the last.
bool are_row_numbers(const RowSource& values);

}  // namespace latent
