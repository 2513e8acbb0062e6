#pragma once

#include "store/input.hpp"
#include "table/row_source.hpp"

namespace latent::formats {

bool is_zip(const store::File& file);

/// The array that the location names, or the only one, from NumPy's zip archive of .npy files.
/// SciPy's sparse matrices are such archives, and count as one array.
Rows read_npz(const store::Input& input);

}  // namespace latent::formats
