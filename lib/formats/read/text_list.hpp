#pragma once

#include <optional>

#include "store/io/input.hpp"
#include "table/row_source.hpp"

namespace latent::formats {

/// Reads one value per line, or one column of a table or sheet: that which FILE:COLUMN names, that
/// called `name`, or the label. `rows`, where known, helps to tell whether the first line is a
/// heading.
Rows read_text_list(const store::Input& input, const std::string& name, std::optional<Index> rows,
                    std::string_view encoding);

}  // namespace latent::formats
