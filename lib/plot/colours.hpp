#pragma once

#include "plot/drawing.hpp"

/// Colours that readers with any of the common kinds of colour blindness can tell apart.
namespace latent::plot {

constexpr Colour grey = 0xb3b3b3;
constexpr Colour pale_grey = 0xdddddd;

/// After this many groups, their colours come round again.
constexpr Index distinct_colours = 10;

/// A negative number, for noise or a gap, gives grey.
Colour group_colour(Index number);

/// For a number from 0 to 1: from dark violet through green to yellow.
Colour scale_colour(double share);
/// The same from white to dark blue.
Colour shade_colour(double share);

Colour blend(Colour from, Colour to, double share);

}  // namespace latent::plot
