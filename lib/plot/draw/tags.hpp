#pragma once

#include "plot/draw/markers.hpp"

/// Names that are written on groups of dots.
namespace latent::plot {

struct Tag {
    std::string text;
    std::vector<Point> dots{};  ///< on the page
};

/// Whether the groups keep to regions of their own, so that a name can stand for a place.
bool lie_apart(std::span<const Tag> tags);

/// Each where its group is densest, or as near to there as the box and the other names allow. A
/// line leads to one that had to move away, and one that finds no room is left out. Returns the
/// number of those.
Index draw_tags(Drawing& drawing, const Box& box, std::vector<Tag> tags);

}  // namespace latent::plot
