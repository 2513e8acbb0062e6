#pragma once

#include "store/input.hpp"
#include "table/row_source.hpp"

/// Matrix Market: a banner, a line of sizes, then "ROW COLUMN VALUE" from 1 for a sparse matrix, or
/// the values of a dense one column by column. Of a symmetric matrix only one triangle is given.
namespace latent::formats {

bool is_matrix_market(const store::File& file);
Rows read_matrix_market(const store::Input& input);

}  // namespace latent::formats
