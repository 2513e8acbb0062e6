#pragma once

#include "table/categories.hpp"

namespace latent {

/// A column as the levels that it has, in the order of sorted_levels().
struct CodedColumn {
    /// An Error if there are more than `most_levels`.
    explicit CodedColumn(const RowSource& values);

    Strings levels;
    std::vector<std::int32_t> codes;  ///< the number of each row's level; −1 if it is missing
};

}  // namespace latent
