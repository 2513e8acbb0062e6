#pragma once

#include <cairo.h>

#include <memory>
#include <string>

/// Measuring and setting text, with a fallback font for each character.
namespace latent::plot {

/// Owns an object of Cairo or Fontconfig.
template <class T>
using Owner = std::unique_ptr<T, void (*)(T*)>;

/// At font size 1.
double text_width(std::string_view text);

/// A user's text, safe for XML, and shortened in the middle so as to fit at font size 1.
std::string elide(std::string_view text, double max_width);

/// Draws `text` from the origin. Gives the first character that no font has, if any.
std::string show_text(cairo_t* cairo, std::string_view text, double size);
/// Adds the outlines of its glyphs to the path instead.
void outline_text(cairo_t* cairo, std::string_view text, double size);

}  // namespace latent::plot
