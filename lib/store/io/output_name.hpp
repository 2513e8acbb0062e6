#pragma once

#include <string>

namespace latent::store {

/// A UsageError if the extension of `path` promises another format than the one that is written.
/// `format` is that format's own extension, without the dot. An unknown extension promises nothing,
/// and all kinds of delimited text count as one format.
void require_name_suits(const std::string& path, std::string_view format);

}  // namespace latent::store
