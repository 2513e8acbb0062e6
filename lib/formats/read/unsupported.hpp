#pragma once

#include "formats/options.hpp"
#include "store/io/file.hpp"

/// Formats that no reader takes. Each is refused by its name, with the way to convert it.
namespace latent::formats {

/// Those that have a signature, which no table of text has.
void refuse_unsupported_format(const store::File& file);

/// Those that are text, and might pass for a table. With a separator, the user says that it is one.
void refuse_unsupported_text(const store::File& file, const TextOptions& options);

}  // namespace latent::formats
