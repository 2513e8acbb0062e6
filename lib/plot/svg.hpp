#pragma once

#include "plot/drawing.hpp"

namespace latent::plot {

/// Its text can be searched and edited, whereas Cairo's own SVG has the outlines of the letters.
std::string as_svg(const Drawing& drawing);

}  // namespace latent::plot
