#pragma once

#include <span>
#include <string_view>

#include "base/callback.hpp"

namespace latent::formats {

using Words = std::span<const std::string_view>;

/// Calls `visit` on the words of each line that has any before a `comment` character. An Error that
/// rises from it gets the number of the line.
void for_each_line(std::string_view text, char comment, Callback<void(Words)> visit);

/// A word that must be a number.
double number_in(std::string_view word);

}  // namespace latent::formats
