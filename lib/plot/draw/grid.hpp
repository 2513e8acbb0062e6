#pragma once

#include "base/text.hpp"
#include "plot/draw/drawing.hpp"

namespace latent::plot {

/// The cells of a heat map, in a box at the origin.
struct Grid {
    /// More would be too small to see, and slow to draw.
    static constexpr std::size_t most_names = 1000;

    Box cell(Index row, Index column) const;
    /// The box, the names along its sides, or as many as fit, and beyond them the titles.
    void draw(Drawing& drawing, const std::string& left_title,
              const std::string& bottom_title) const;

    Box box;
    Strings rows;
    Strings columns;
};

}  // namespace latent::plot
