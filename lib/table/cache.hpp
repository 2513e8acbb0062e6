#pragma once

#include "table/row_source.hpp"

namespace latent {

enum class CachePolicy {
    own_rows,  ///< other ranks' rows stay in the file, unless the table is small
    all_rows,
};

/// The same rows, for work that passes over them many times: in memory if the budget allows, and
/// otherwise read again at each pass.
Rows cache_rows(const Rows& source, CachePolicy policy = CachePolicy::own_rows);

}  // namespace latent
