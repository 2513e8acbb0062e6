#pragma once

#include "table/row_source.hpp"

namespace latent::formats {

struct Totals {
    std::vector<Index> rows{};  ///< ascending
    bool in_all_columns = true;
};

/// The rows that are the sum or the mean of other rows, as a spreadsheet adds them below or above a
/// float64 table or each of its groups. Only matches that would seldom occur by chance count.
Totals find_totals(const RowSource& table);

}  // namespace latent::formats
