#pragma once

#include "formats/contents.hpp"

namespace latent::formats {

/// The dataset that FILE:ARRAY names, or else the only table of numbers in the file.
Contents read_plain_hdf5(const store::Input& input);

}  // namespace latent::formats
