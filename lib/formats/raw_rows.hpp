#pragma once

#include <bit>

#include "store/file.hpp"
#include "table/row_source.hpp"

namespace latent::formats {

/// Numbers that fill a file from `offset` to its end, in row order. A file of any other size is an
/// Error.
Rows raw_rows(std::shared_ptr<const store::File> file, Index offset, Type type, Shape shape,
              std::endian byte_order);

}  // namespace latent::formats
