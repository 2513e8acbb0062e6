#pragma once

#include <vector>

#include "table/row_source.hpp"

/// Sources made from other sources.
namespace latent {

/// The given columns, in the given order. Nothing is copied until it is read.
Rows with_columns(const Rows& source, std::vector<Index> columns);

/// The given rows, which ascend. Nothing is copied until it is read.
Rows with_rows(const Rows& source, std::vector<Index> rows);

/// The rows of all `parts`, which are equally wide, in a type that holds all of their values.
Rows stacked(std::vector<Rows> parts);

/// The array with its dimensions in reverse order.
Array transposed(const Array& array);

/// 0, 1, ..., count − 1
std::vector<Index> first_indices(Index count);

}  // namespace latent
