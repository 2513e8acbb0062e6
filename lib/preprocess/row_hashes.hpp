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

struct Copies {
    void serialize(auto& archive) { archive(distinct, originals); }

    std::vector<Index> distinct;   ///< the rows that equal no earlier row
    std::vector<Index> originals;  ///< for each row, which of those it equals
};

/// It stops once it has found `limit` distinct rows.
Copies find_copies(const RowSource& source, Index limit);

inline std::vector<Index> distinct_rows(const RowSource& source, Index limit) {
    return find_copies(source, limit).distinct;
}

}  // namespace latent
