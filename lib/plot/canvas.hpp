#pragma once

#include <string_view>

#include "base/progress.hpp"
#include "base/text.hpp"
#include "plot/drawing.hpp"

/// What Cairo does: it measures text, and turns a drawing into the bytes of a file.
namespace latent::plot {

/// In type of size 1.
double text_width(std::string_view text);

enum class Format { png, svg, pdf };
inline Strings names(Format /*tag*/) {
    return {"png", "svg", "pdf"};
}

/// PNG and PDF warn of a letter that no font has.
std::string render(const Drawing& drawing, Format format, Progress& progress);

std::string as_png(const Matrix<Colour>& pixels);

}  // namespace latent::plot
