#pragma once

#include "plot/draw/drawing.hpp"

/// Colours that readers with any of the common kinds of colour blindness can tell apart.
namespace latent::plot {

constexpr Colour grey = 0xb3b3b3;
constexpr Colour pale_grey = 0xdddddd;

/// That holds for so many groups. Each further colour is as unlike the earlier ones as it can be.
constexpr Index distinct_colours = 10;

/// A negative number, for noise or a missing value, gives grey.
Colour group_colour(Index number);

/// Colour maps of a number from 0 to 1: from dark violet through green to yellow.
Colour viridis(double fraction);
/// From white to dark blue.
Colour blues(double fraction);
/// From blue through white to red.
Colour diverging(double fraction);

Colour blend(Colour from, Colour to, double fraction);

}  // namespace latent::plot
