#pragma once

#include <span>
#include <string>
#include <string_view>

#include "base/callback.hpp"
#include "store/io/file.hpp"

namespace latent::formats {

using Words = std::span<const std::string_view>;

/// Calls `visit` on the words of each line that has any before a `comment` character. An Error that
/// rises from it gets the number of the line.
void for_each_line(std::string_view text, char comment, Callback<void(Words)> visit);

/// The start of a file, from which to tell its format: decoded if it is not UTF-8, and without a
/// byte-order mark or leading white space.
std::string leading_text(const store::File& file, std::string_view encoding);

/// A word that must be a number.
double number_in(std::string_view word);

}  // namespace latent::formats
