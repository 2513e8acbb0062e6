#pragma once

#include "base/progress.hpp"
#include "formats/options.hpp"
#include "formats/sheet.hpp"
#include "store/file.hpp"

namespace latent::formats {

/// Reads a table whose cells are separated by commas, tabs, semicolons, bars or white space.
Sheet read_text_table(const store::File& file, const TextOptions& options, bool transpose,
                      Progress& progress);

}  // namespace latent::formats
