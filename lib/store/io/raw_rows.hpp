#pragma once

#include <bit>

#include "store/io/file.hpp"
#include "table/row_source.hpp"

namespace latent::store {

/// Numbers that fill a file from `offset` to its end, in row order. Any other size is an Error.
Rows raw_rows(std::shared_ptr<const File> file, Index offset, Type type, Shape shape,
              std::endian byte_order);

/// The same for numbers in native byte order, anywhere within a file.
Rows raw_rows_within(std::shared_ptr<const File> file, Index offset, Type type, Shape shape);

}  // namespace latent::store
