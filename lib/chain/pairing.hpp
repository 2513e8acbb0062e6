#pragma once

#include "base/progress.hpp"
#include "store/document.hpp"
#include "table/row_comparison.hpp"

/// Whether two documents have the same rows, and which belongs to which.
namespace latent::chain {

struct RowPairing {
    /// Per-row values of the results, in the order of the table.
    Rows arranged(const Rows& values) const { return reordered(values, order); }

    RowOrder order;
    bool verified;  ///< by ids or features; if not, nothing could be compared
};

/// Rows are paired by id if both have one, and else in order. Nothing if their annotations or
/// features then differ, or if results from named columns leave nothing to check.
std::optional<RowPairing> pair_rows(const store::Document& table, const store::Document& results);

/// A note of how they were paired, or a warning that this is not verified.
void report_pairing(const RowPairing& pairing, const store::Document& table,
                    const store::Document& results, Progress& progress);

}  // namespace latent::chain
