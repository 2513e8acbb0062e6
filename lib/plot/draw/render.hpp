#pragma once

#include "base/progress.hpp"
#include "plot/draw/drawing.hpp"

/// A drawing as the bytes of a file.
namespace latent::plot {

/// These two warn of a character that no font has.
std::string as_png(const Drawing& drawing, Progress& progress);
std::string as_pdf(const Drawing& drawing, Progress& progress);

/// Its text can be searched and edited, whereas Cairo's own SVG has the outlines of the glyphs.
std::string as_svg(const Drawing& drawing);

std::string as_png(const Matrix<Colour>& pixels);

}  // namespace latent::plot
