#pragma once

#include <string>
#include <string_view>

namespace latent::plot {

/// The characters of a user's text, fit for XML and for a font. Control characters are spelled
/// out, and whatever is no character in UTF-8 becomes U+FFFD.
std::u32string letters_of(std::string_view text);

/// As UTF-8.
std::string spelled(std::u32string_view letters);

}  // namespace latent::plot
