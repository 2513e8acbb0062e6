#pragma once

#include "store/io/file.hpp"

namespace latent::store {

constexpr std::string_view gzip_signature = "\x1f\x8b";

/// Inflates every member of a gzip stream. `next` returns the chunks after `first`, and an empty
/// one at the end. Only zero padding may follow the last member.
void gunzip(std::string_view first, Callback<std::string_view()> next, Sink sink);

}  // namespace latent::store
