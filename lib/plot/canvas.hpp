#pragma once

#include <string_view>

#include "base/progress.hpp"
#include "plot/drawing.hpp"

/// What Cairo does: it measures text, and turns a drawing into the bytes of a file.
namespace latent::plot {

/// In type of size 1.
double text_width(std::string_view text);

/// These two warn of a letter that no font has.
std::string as_png(const Drawing& drawing, Progress& progress);
std::string as_pdf(const Drawing& drawing, Progress& progress);

std::string as_png(const Matrix<Colour>& pixels);

}  // namespace latent::plot
