#pragma once

#include "base/progress.hpp"
#include "formats/contents.hpp"

namespace latent::formats {

/// The counts in a folder of Cell Ranger, with cells as rows and their barcodes as "name". Nothing
/// if the folder has no matrix.mtx.
std::optional<Contents> read_cell_ranger_folder(const std::string& folder, Progress& progress);

}  // namespace latent::formats
