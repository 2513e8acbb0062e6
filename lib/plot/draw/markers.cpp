#include "plot/draw/markers.hpp"

#include <cmath>
#include <numbers>

#include "plot/draw/colours.hpp"

namespace latent::plot {
namespace {

constexpr int symbol_count = 7;

std::vector<Point> outline(Symbol symbol, Point centre, double radius) {
    if (symbol == Symbol::disc) return ellipse(centre, {radius, 0}, {0, radius});
    // The corners of one arm, which is repeated around the centre.
    std::vector<Point> arm{{-0.36, -0.36}, {-0.36, -1.2}, {0.36, -1.2}};
    const int arms = symbol == Symbol::triangle || symbol == Symbol::wedge ? 3 : 4;
    if (symbol < Symbol::plus) arm = {{0, arms == 3 ? -1.4 : -1.22}};
    double start = symbol == Symbol::wedge ? 0.5 : 0;
    if (symbol == Symbol::square || symbol == Symbol::cross) start = 0.125;
    std::vector<Point> corners;
    for (int i = 0; i < arms; ++i) {
        const double angle = 2 * std::numbers::pi * (start + real(i) / arms);
        for (const Point corner : arm) {
            corners.push_back(
                {centre.x + radius * (corner.x * std::cos(angle) - corner.y * std::sin(angle)),
                 centre.y + radius * (corner.x * std::sin(angle) + corner.y * std::cos(angle))});
        }
    }
    return corners;
}

bool encloses(const std::vector<Point>& corners, Point point) {
    bool inside = false;
    Point last = corners.back();
    for (const Point next : corners) {
        if ((last.y > point.y) != (next.y > point.y) &&
            point.x < std::lerp(last.x, next.x, (point.y - last.y) / (next.y - last.y)))
            inside = !inside;
        last = next;
    }
    return inside;
}

/// The pixels that a symbol covers, as rows and columns from a corner that four pixels share.
std::vector<std::pair<Index, Index>> stencil(Symbol symbol, double radius) {
    constexpr double least_radius = 2.5;  // in pixels, at which symbols can be told apart
    const auto corners = outline(radius < least_radius ? Symbol::disc : symbol, {0, 0}, radius);
    const auto reach = static_cast<Index>(2 * radius) + 1;
    std::vector<std::pair<Index, Index>> pixels;
    for (Index row = -reach; row < reach; ++row) {
        for (Index column = -reach; column < reach; ++column) {
            if (encloses(corners, {real(column) + 0.5, real(row) + 0.5}))
                pixels.emplace_back(row, column);
        }
    }
    return pixels;
}

/// Without antialiasing, the bitmap has few colours and compresses well.
Bitmap rasterised(const Box& box, std::span<const Dot> dots, double radius) {
    const auto pixel = [](double length) { return std::lround(length * pixels_per_point); };
    std::vector<std::vector<std::pair<Index, Index>>> stencils(symbol_count);
    for (int i = 0; i < symbol_count; ++i)
        stencils[i] = stencil(static_cast<Symbol>(i), radius * pixels_per_point);
    Matrix<Colour> pixels(pixel(box.height()), pixel(box.width()), white);
    for (const Dot& dot : dots) {
        const Index row = pixel(dot.centre.y - box.top);
        const Index column = pixel(dot.centre.x - box.left);
        for (const auto& [down, across] : stencils[static_cast<int>(dot.marker.symbol)]) {
            pixels(std::clamp<Index>(row + down, 0, pixels.rows() - 1),
                   std::clamp<Index>(column + across, 0, pixels.columns() - 1)) = dot.marker.colour;
        }
    }
    return {box, std::move(pixels)};
}

/// At each dot, in dots to a square of that side. A dot is shared bilinearly among the four nearest
/// nodes of a grid, which is then read in the same way.
std::vector<double> kernel_density(std::span<const Dot> dots, double side) {
    if (dots.empty()) return {};
    Box box{HUGE_VAL, HUGE_VAL, -HUGE_VAL, -HUGE_VAL};
    for (const auto& [at, marker] : dots)
        box = {std::min(box.left, at.x), std::min(box.top, at.y), std::max(box.right, at.x),
               std::max(box.bottom, at.y)};
    Matrix<double> grid(std::lround(box.height() / side) + 2, std::lround(box.width() / side) + 2);
    const auto for_each_node = [&](Point centre, const auto& visit) {
        const double down = (centre.y - box.top) / side;
        const double across = (centre.x - box.left) / side;
        for (const double row : {std::trunc(down), std::trunc(down) + 1}) {
            for (const double column : {std::trunc(across), std::trunc(across) + 1})
                visit(grid(static_cast<Index>(row), static_cast<Index>(column)),
                      (1 - std::abs(down - row)) * (1 - std::abs(across - column)));
        }
    };
    for (const Dot& dot : dots)
        for_each_node(dot.centre, [](double& node, double share) { node += share; });
    std::vector<double> counts(dots.size());
    for (std::size_t i = 0; i < dots.size(); ++i)
        for_each_node(dots[i].centre,
                      [&](double node, double share) { counts[i] += share * node; });
    return counts;
}

}  // namespace

Marker Marker::of_group(Index number) {
    return {group_colour(number),
            number < 0 ? Symbol::cross : static_cast<Symbol>(number % symbol_count)};
}

Mark Marker::at(Point centre, double radius) const {
    if (symbol == Symbol::disc) return Disc{centre, radius, colour};
    return Patch{outline(symbol, centre, radius), colour};
}

double dot_radius(Index count, const Box& box) {
    constexpr double usual_area = 250 * 230;
    const double in_usual_area = real(count) * usual_area / (box.width() * box.height());
    return std::clamp(12 / std::pow(in_usual_area, 0.3), 0.25, 2.0);
}

void draw_dots(Drawing& drawing, const Box& box, std::span<const Dot> dots, double radius,
               bool rasterise) {
    if (rasterise) return drawing.add(rasterised(box, dots, radius));
    for (const Dot& dot : dots) drawing.add(dot.marker.at(dot.centre, radius));
}

void shade_by_density(std::span<std::vector<Dot>> panels, double radius, double strength) {
    std::vector<std::vector<double>> densities;
    double highest = 10;  // so that dots which barely touch are not dark
    for (const auto& dots : panels) {
        densities.push_back(kernel_density(dots, std::max(4 * radius, 2.0)));
        for (const double density : densities.back()) highest = std::max(highest, density);
    }
    for (std::size_t i = 0; i < panels.size(); ++i) {
        for (std::size_t j = 0; j < panels[i].size(); ++j) {
            const double level = 2 * std::log1p(densities[i][j]) / std::log1p(highest) - 1;
            Colour& colour = panels[i][j].marker.colour;
            colour = blend(colour, level < 0 ? white : black, strength * std::abs(level));
        }
    }
}

std::vector<Point> ellipse(Point centre, Point first, Point second) {
    constexpr int steps = 120;
    std::vector<Point> points;
    for (int i = 0; i < steps; ++i) {
        const double t = 2 * std::numbers::pi * i / steps;
        points.push_back({centre.x + std::cos(t) * first.x + std::sin(t) * second.x,
                          centre.y + std::cos(t) * first.y + std::sin(t) * second.y});
    }
    return points;
}

}  // namespace latent::plot
