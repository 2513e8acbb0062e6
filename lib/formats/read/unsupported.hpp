#pragma once

#include "formats/annotated_array.hpp"
#include "formats/options.hpp"
#include "store/io/file.hpp"

/// Input that cannot be read. A known format is refused by its name, with the way to convert it.
namespace latent::formats {

/// Those that have a signature, which no table of text has.
void refuse_unsupported_format(const store::File& file);

/// Those that are text, and might pass for a table. With a separator, the user says that it is one.
void refuse_unsupported_text(const store::File& file, const TextOptions& options);

/// Refuses names and text that are not UTF-8, except in the annotations that will be `dropped`.
void require_utf8(const AnnotatedArray& contents, const Strings& dropped);

}  // namespace latent::formats
