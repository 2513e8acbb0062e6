#include "plot/draw/legend.hpp"

namespace latent::plot {
namespace {

constexpr double line_height = 11;

void draw_keys(Drawing& drawing, std::vector<Legend::Key> keys, Point corner, Index lines) {
    if (const Index more = std::ssize(keys) - Legend::most_keys; more > 1) {
        keys.resize(Legend::most_keys);
        keys.push_back({"and " + format_number(real(more), 0) + " more"});
    }
    const Index count = std::ssize(keys);
    lines = divide_up(count, divide_up(count, lines));  // columns of equal length
    const bool has_lines =
        std::ranges::any_of(keys, [](const auto& key) { return key.pen.has_value(); });
    const double key_width = has_lines ? 16 : 7;
    double next_column = corner.x;
    for (Index i = 0; i < count; ++i) {
        if (i % lines == 0) corner.x = next_column;
        const double y = corner.y + (real(i % lines) + 0.5) * line_height;
        if (const auto& pen = keys[i].pen)
            drawing.add(Line{{{corner.x, y}, {corner.x + key_width, y}}, *pen});
        if (const auto& marker = keys[i].marker)
            drawing.add(marker->at({corner.x + key_width / 2, y}, 2.8));
        const Label name{keys[i].name, {corner.x + key_width + 4, y}};
        drawing.add(name);
        next_column = std::max(next_column, name.at.x + name.width() + 10);
    }
}

}  // namespace

void Legend::draw_beside(Drawing& drawing, const Box& frame) const {
    if (keys.empty()) return;
    constexpr Index fewest_lines = 12;
    const Index lines = std::max(fewest_lines, static_cast<Index>(frame.height() / line_height));
    Point corner{frame.right + 10, frame.top};
    if (!title.empty()) {
        drawing.add(Label{title, {corner.x, corner.y + 4}, Align::start, title_font});
        corner.y += line_height + 1;
    }
    draw_keys(drawing, keys, corner, lines);
}

void Legend::draw_below(Drawing& drawing, Index columns) const {
    draw_keys(drawing, keys, {0, drawing.page().bottom + 2},
              divide_up(std::min(std::ssize(keys), most_keys + 1), columns));
}

void ColourBar::draw_beside(Drawing& drawing, const Box& frame) const {
    constexpr double tip = 8;
    const double length = std::max(std::floor(frame.height()), 100.0);
    const double left = std::ceil(frame.right) + 10;
    const Box bar{left, frame.top + (pointed_above ? tip : 0), left + 9,
                  frame.top + length - (pointed_below ? tip : 0)};
    Matrix<Colour> pixels(std::lround(bar.height() * pixels_per_point),
                          std::lround(bar.width() * pixels_per_point));
    for (Index row = 0; row < pixels.rows(); ++row)
        std::ranges::fill(pixels.row(row), colour(1 - real(row) / real(pixels.rows() - 1)));
    drawing.add(Bitmap{bar, std::move(pixels)});
    const Point top{bar.centre().x, frame.top};
    const Point bottom{bar.centre().x, frame.top + length};
    const auto corners = bar.corners();
    if (pointed_above) drawing.add(Patch{{corners[0], top, corners[1]}, colour(1)});
    if (pointed_below) drawing.add(Patch{{corners[2], bottom, corners[3]}, colour(0)});
    drawing.add(Line{{corners[0], top, corners[1], corners[2], bottom, corners[3]}, {}, true});

    double width = 0;
    for (const Tick& tick : axis.ticks(bar.height(), false)) {
        const double y = bar.bottom - axis.fraction(tick.value) * bar.height();
        const Label text{tick.text, {bar.right + 5, y}};
        drawing.add(Line{{{bar.right, y}, {bar.right + 3, y}}});
        drawing.add(text);
        width = std::max(width, text.width());
    }
    drawing.add(
        title_label(axis.title, {bar.right + width + 15, bar.centre().y}, length + 10, true));
}

}  // namespace latent::plot
