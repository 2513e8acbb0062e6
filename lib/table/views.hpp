#pragma once

#include <functional>
#include <vector>

#include "table/row_set.hpp"
#include "table/row_source.hpp"

/// Lazy views of other row sources.
namespace latent {

using BlockMaker = std::function<Array(Index first, Index count)>;

/// Rows that `make` computes whenever they are read.
Rows lazy_rows(Type type, Shape shape, BlockMaker make, bool sparse = false);

/// The given columns, in the given order.
Rows with_columns(const Rows& source, std::vector<Index> columns);

/// The given rows, which ascend.
Rows with_rows(const Rows& source, std::vector<Index> rows);
Rows with_rows(const Rows& source, const RowSet& rows);

/// Applies `change` to each block, which starts at row `first`, when it is read.
Rows transformed(const Rows& source, Type type, Index columns,
                 std::function<Array(const Array& block, Index first)> change);

/// The columns of all `parts`, which are equally long, in a type that holds all of their values.
Rows side_by_side(const std::vector<Rows>& parts);

/// The rows of all `parts`, which are equally wide, in a type that holds all of their values.
Rows stacked(const std::vector<Rows>& parts);

/// The array with its dimensions in reverse order.
Array transposed(const Array& array);

}  // namespace latent
