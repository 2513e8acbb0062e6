#pragma once

#include <hdf5.h>

namespace latent::store::hdf5 {

/// HDF5's POSIX driver, "sec2", with two changes: it opens a file that has no name, by
/// File::path(), and a read fails once the file has changed. The caller holds a Turn.
hid_t file_driver();

}  // namespace latent::store::hdf5
