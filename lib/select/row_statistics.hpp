#pragma once

#include "base/choice.hpp"
#include "table/row_source.hpp"

namespace latent {

/// The sum of a row's values, or how many of them are not 0. Missing values count in neither.
enum class RowStatistic { total, nonzero };
inline Strings names(RowStatistic /*tag*/) {
    return {"total", "nonzero"};
}

/// It is computed whenever it is read, from one block of `values` at a time.  [N×D] → [N]
Rows row_statistic(const Rows& values, RowStatistic statistic);

}  // namespace latent
