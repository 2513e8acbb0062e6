#pragma once

#include "store/io/file.hpp"

namespace latent::store {

constexpr std::string_view gzip_signature = "\x1f\x8b";

/// Inflates every member of a gzip stream. `next` gives the piece after `first`, and so on, and an
/// empty one at the end. Only zeros, with which tapes and tar pad, may follow the last member.
void gunzip(std::string_view first, Callback<std::string_view()> next, Sink sink);

}  // namespace latent::store
