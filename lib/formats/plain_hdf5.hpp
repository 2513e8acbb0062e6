#pragma once

#include "store/input.hpp"
#include "table/row_source.hpp"

namespace latent::formats {

/// The dataset that FILE:ARRAY names, or else the only table of numbers in the file.
Rows read_plain_hdf5(const store::Input& input);

}  // namespace latent::formats
