#include "plot/draw/grid.hpp"

#include <cmath>

namespace latent::plot {
namespace {

void draw_names(Drawing& drawing, const Strings& names, const std::string& title, const Box& box,
                bool below) {
    constexpr double longest = 170;
    const double cell = (below ? box.width() : box.height()) / real(std::ssize(names));
    const double size = std::clamp(0.85 * cell, 5.0, small_font);
    double depth = 0;
    for (const auto& name : names)
        depth = std::max(depth, Label{.text = name, .size = size, .max_width = longest}.width());
    const bool horizontal = below && depth < cell - 2;
    for (Index i = 0; i < std::ssize(names);
         i += static_cast<Index>(std::ceil(1.15 * size / cell))) {
        const double along = (real(i) + 0.5) * cell;
        const Point at = below ? Point{along, box.bottom + (horizontal ? 8 : 4)} : Point{-4, along};
        drawing.add(Label{names[i], at, horizontal ? Align::middle : Align::end, size, longest,
                          below && !horizontal});
    }
    const double reach = (horizontal ? size : depth) + 14;
    if (title.empty()) return;
    drawing.add(title_label(
        title, below ? Point{box.centre().x, box.bottom + reach} : Point{-reach, box.centre().y},
        150, !below));
}

}  // namespace

Box Grid::cell(Index row, Index column) const {
    const double width = box.width() / real(std::ssize(columns));
    const double height = box.height() / real(std::ssize(rows));
    return {real(column) * width, real(row) * height, real(column + 1) * width,
            real(row + 1) * height};
}

void Grid::draw(Drawing& drawing, const std::string& left_title,
                const std::string& bottom_title) const {
    drawing.add(Line{box.corners(), {}, true});
    draw_names(drawing, rows, left_title, box, false);
    draw_names(drawing, columns, bottom_title, box, true);
}

}  // namespace latent::plot
