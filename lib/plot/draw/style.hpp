#pragma once

#include "base/callback.hpp"
#include "base/text.hpp"
#include "plot/draw/axes.hpp"

namespace latent::plot {

/// By how much a picture's frames are wider and higher than usual. Its type stays as it is.
struct Stretch {
    /// At the origin, in whole points.
    Box box(double width, double height) const {
        return {0, 0, std::round(across * width), std::round(down * height)};
    }

    double across = 1;
    double down = 1;
};

/// What a user can choose for every kind of picture.
struct Style {
    struct Page {
        double width;
        double height;
        /// For a size in pixels, which says nothing of how large type should be.
        bool scales_type = false;
    };

    /// The legend's names for the things that have the names `own`.
    Strings renamed(Strings own) const;

    /// What `draw` gives, under the title, and at the stretch with which it fills the page.
    Drawing fitted(Callback<Drawing(Stretch)> draw) const;

    std::string title;
    std::optional<Page> page;
    /// Every axis of values starts as a copy of one of these, which have the scale and the limits.
    Axis x;
    Axis y;
    /// A name for each thing, or OLD=NEW for some.
    Strings legend;
};

}  // namespace latent::plot
