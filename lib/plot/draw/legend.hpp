#pragma once

#include <optional>

#include "plot/draw/axes.hpp"
#include "plot/draw/markers.hpp"

namespace latent::plot {

struct Legend {
    /// Of a longer list, the rest are only counted.
    static constexpr Index most_keys = 100;

    struct Key {
        std::string name;
        std::optional<Marker> marker{};
        std::optional<Pen> pen{};
    };

    /// To the right of a frame, in as many columns as it takes.
    void draw_beside(Drawing& drawing, const Box& frame) const;
    /// Under all that has been drawn.
    void draw_below(Drawing& drawing, Index columns) const;

    std::string title{};
    std::vector<Key> keys{};
};

/// The legend of a continuous scale, to the right of a frame. An end that is `pointed` stands also
/// for the values beyond it.
struct ColourBar {
    void draw_beside(Drawing& drawing, const Box& frame) const;

    Axis axis;
    Colour (*colour)(double fraction);
    bool pointed_below = false;
    bool pointed_above = false;
};

}  // namespace latent::plot
