#pragma once

#include "base/progress.hpp"
#include "formats/annotated_array.hpp"
#include "store/io/input.hpp"

namespace latent::formats {

/// The counts in a folder of Cell Ranger, with cells as rows and their barcodes as "name".
/// FOLDER:SAMPLE picks one of several samples. Nothing if the folder has no matrix.mtx, with or
/// without the name of a sample.
std::optional<AnnotatedArray> read_cell_ranger_folder(const store::Location& folder,
                                                      Progress& progress);

}  // namespace latent::formats
