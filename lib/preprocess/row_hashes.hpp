#pragma once

#include <vector>

#include "table/row_source.hpp"

namespace latent {

/// A hash of each row's values as float32, whatever type they are stored in.
std::vector<std::uint64_t> row_hashes(const RowSource& source);
/// The same for one row.
std::uint64_t row_hash(std::span<float> values);

/// A hash of all the numbers as they are stored, in hexadecimal.
std::string checksum(const RowSource& source);

/// The positions of the first `limit` rows that equal no earlier row.
std::vector<Index> distinct_rows(const RowSource& source, Index limit);

}  // namespace latent
