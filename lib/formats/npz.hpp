#pragma once

#include "store/input.hpp"
#include "table/row_source.hpp"

namespace latent::formats {

bool is_zip(const store::File& file);

/// The array that the location names, or the only one, from NumPy's zip archive of .npy files.
Rows read_npz(const store::Input& input);

}  // namespace latent::formats
