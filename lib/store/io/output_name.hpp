#pragma once

#include <string>

namespace latent::store {

/// A UsageError if the extension of `path` belongs to another format than the one written, whose
/// own extension, without the dot, is `format`. Unknown extensions pass, and all kinds of delimited
/// text count as one format.
void require_matching_extension(const std::string& path, std::string_view format);

}  // namespace latent::store
