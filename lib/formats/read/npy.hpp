#pragma once

#include "store/io/input.hpp"
#include "table/row_source.hpp"

/// NumPy's .npy: a signature, a Python dictionary with the type, order and shape, then the values.
namespace latent::formats {

bool is_npy(const store::File& file);
Rows read_npy(const store::Input& input);
/// Calls `put` with the bytes of such a file, a block at a time.
void encode_npy(const RowSource& array, store::Sink put);

}  // namespace latent::formats
