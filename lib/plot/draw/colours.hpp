#pragma once

#include "plot/draw/drawing.hpp"

/// Colours that readers with any of the common kinds of colour blindness can tell apart.
namespace latent::plot {

constexpr Colour grey = 0xb3b3b3;
constexpr Colour pale_grey = 0xdddddd;

/// After this many groups, the colours repeat.
constexpr Index distinct_colours = 10;

/// A negative number, for noise or a missing value, gives grey.
Colour group_colour(Index number);

/// Colour maps of a number from 0 to 1: from dark violet through green to yellow.
Colour viridis(double fraction);
/// From white to dark blue.
Colour blues(double fraction);

Colour blend(Colour from, Colour to, double fraction);

}  // namespace latent::plot
