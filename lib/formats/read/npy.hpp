#pragma once

#include "store/io/input.hpp"
#include "table/row_source.hpp"

/// NumPy's .npy: a signature, a Python dictionary with the type, order and shape, then the values.
namespace latent::formats {

constexpr std::string_view npy_signature = "\x93NUMPY";

bool is_npy(const store::File& file);
Rows read_npy(const store::Input& input);

}  // namespace latent::formats
