#pragma once

#include "store/input.hpp"
#include "table/row_source.hpp"

/// IDX, the format of MNIST: two zero bytes, a type, a rank, the extents, the values; big-endian.
namespace latent::formats {

bool is_idx(const store::File& file);
Rows read_idx(const store::Input& input);

}  // namespace latent::formats
