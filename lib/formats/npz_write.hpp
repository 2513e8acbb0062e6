#pragma once

#include "formats/parts.hpp"
#include "store/output.hpp"

namespace latent::formats {

/// Writes each part under its path, uncompressed. The data's names go with it, as "columns".
void write_npz(const store::Output& output, const Parts& parts);

}  // namespace latent::formats
