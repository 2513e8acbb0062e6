#pragma once

#include "table/row_source.hpp"

namespace latent {

/// The `count` columns of a table of counts whose Pearson residuals vary most (Lause and others,
/// 2021), ascending. A row is compared with the mean of its own batch, so a column that only
/// differs between batches is not chosen. `batches` has each row's, from 0, or is empty if there is
/// one. It is a collective call.
std::vector<Index> variable_columns(const RowSource& counts, std::span<const Index> batches,
                                    Index count);

}  // namespace latent
