#pragma once

#include "formats/text/lines.hpp"

namespace latent::formats {

/// Whether the first of `lines`, which has numbers in the columns `numeric`, is a header all the
/// same: doses, hours, years, or pandas' 0, 1, 2. An Error if it may be either.
bool is_numeric_header(std::span<const Line> lines, std::span<const Index> numeric,
                       const NumberStyle& style);

}  // namespace latent::formats
