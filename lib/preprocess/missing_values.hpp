#pragma once

#include <cmath>

#include "preprocess/summary.hpp"

namespace latent {

/// Whether a row has no value or, if the values are `counts`, none but zeros.
template <class T>
bool is_empty_row(std::span<T> row, bool counts) {
    return std::ranges::all_of(row, [&](auto x) { return std::isnan(x) || (counts && x == 0); });
}

/// The values of a column that are not missing.
template <class T>
std::vector<double> observed_values(MatrixView<T> rows, Index column) {
    std::vector<double> values(rows.rows);
    for (Index i = 0; i < rows.rows; ++i) values[i] = static_cast<double>(rows(i, column));
    std::erase_if(values, [](double value) { return std::isnan(value); });
    return values;
}

/// For each row, whether it is not empty. Refuses infinities. It is a collective call.
std::vector<bool> nonempty_rows(const Table& table, bool counts);

/// The number of missing values. Refuses infinities. It is a collective call.
Index count_missing(const Table& table);

/// A lazy view of `rows`, with a column's mean in the `summary` for each missing value.
Rows with_means_for_missing(const Rows& rows, const Summary& summary);

}  // namespace latent
