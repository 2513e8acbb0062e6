#pragma once

#include "table/row_source.hpp"

namespace latent {

enum class CachePolicy {
    own_rows,  ///< other ranks' rows stay in the file, unless the table is small
    all_rows,
};

/// The same rows, for work that passes over them many times: in memory if the budget allows, and
/// otherwise read again at each pass. A sparse source that is mostly zero is held without its
/// zeros. With `own_rows` it is a collective call.
Rows cache_rows(const Rows& source, CachePolicy policy = CachePolicy::own_rows);

/// Each of the given columns by itself. If the budget allows, `source` is read once for all of
/// them.
std::vector<Rows> separate_columns(const Rows& source, const std::vector<Index>& columns);

}  // namespace latent
