#pragma once

#include "formats/read.hpp"

namespace latent::formats {

struct ImportOptions {
    ReadOptions read{};
    /// NAME=FILE, for the entry NAME of /rows. The files of one name stack.
    Strings lists{};
    Shape image_shape{};  ///< height, width and perhaps channels
};

/// Reads `inputs` and stacks their rows. Columns are matched by name, and an annotation that an
/// input lacks is empty for its rows.
store::Document import_files(const Strings& inputs, const ImportOptions& options,
                             Progress& progress);

}  // namespace latent::formats
