#pragma once

#include "base/progress.hpp"
#include "formats/infer/layout.hpp"
#include "formats/infer/roles.hpp"

namespace latent::formats {

/// Refuses rows that are the sum or the mean of other rows, as a spreadsheet adds them below or
/// above a table or each of its groups. Only matches that would seldom occur by chance count. One
/// that holds in only most features is a warning.
void refuse_totals(const RawTable& raw, const TableLayout& layout, const Lines& lines,
                   Progress& progress);

}  // namespace latent::formats
