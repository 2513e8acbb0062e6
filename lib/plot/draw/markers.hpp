#pragma once

#include "plot/draw/drawing.hpp"

namespace latent::plot {

/// Beyond this many dots, vector files grow large and slow, so they are rasterised.
constexpr std::size_t most_vector_dots = 5000;

enum class Symbol { disc, triangle, square, diamond, wedge, plus, cross };

struct Marker {
    /// No two of the first 700 are alike. A negative number gives a grey cross.
    static Marker of_group(Index number);

    /// With about the area of a disc of that radius.
    Mark at(Point centre, double radius) const;

    Colour colour;
    Symbol symbol = Symbol::disc;
};

struct Dot {
    Point centre;
    Marker marker;
};

/// That of each of `count` dots in the box: the smaller the more there are.
double dot_radius(Index count, const Box& box);

/// Draws them in order. `rasterise` makes them one bitmap that fills `box`.
void draw_dots(Drawing& drawing, const Box& box, std::span<const Dot> dots, double radius,
               bool rasterise);

/// Blends the dots towards white where they are sparse and towards black where they are dense, by
/// up to `strength`. The scale is logarithmic, and the same for all `panels`.
void shade_by_density(std::span<std::vector<Dot>> panels, double radius, double strength);

/// A closed curve: centre + cos t · first + sin t · second.
std::vector<Point> ellipse(Point centre, Point first, Point second);

}  // namespace latent::plot
