#include "plot/draw/drawing.hpp"

#include <cmath>

#include "plot/draw/text.hpp"

namespace latent::plot {

double Label::width() const {
    return text_width(elide(text, max_width / size)) * size;
}

void Drawing::add(Mark mark) {
    const auto include = [&](Point centre, double across = 0, double down = 0) {
        bounds_ = {
            std::min(bounds_.left, centre.x - across), std::min(bounds_.top, centre.y - down),
            std::max(bounds_.right, centre.x + across), std::max(bounds_.bottom, centre.y + down)};
    };
    if (auto* label = std::get_if<Label>(&mark)) {
        label->text = elide(label->text, label->max_width / label->size);
        const double half = label->width() / 2;
        const double shift = (1 - 2 * label->anchor()) * half;
        if (label->upward) {
            include({label->at.x, label->at.y - shift}, 0.6 * label->size, half);
        } else {
            include({label->at.x + shift, label->at.y}, half, 0.6 * label->size);
        }
    } else if (const auto* line = std::get_if<Line>(&mark)) {
        for (const Point point : line->points) include(point);
    } else if (const auto* patch = std::get_if<Patch>(&mark)) {
        for (const Point corner : patch->corners) include(corner);
    } else if (const auto* disc = std::get_if<Disc>(&mark)) {
        include(disc->centre, disc->radius, disc->radius);
    } else {
        for (const Point corner : std::get<Bitmap>(mark).box.corners()) include(corner);
    }
    marks_.push_back(std::move(mark));
}

void Drawing::set_page(double width, double height, double zoom) {
    const Point centre = page().centre();
    const double left = std::round(centre.x - width / zoom / 2);  // keeps bitmaps on whole pixels
    const double top = std::round(centre.y - height / zoom / 2);
    page_ = {left, top, left + width / zoom, top + height / zoom};
    zoom_ = zoom;
}

Box Drawing::page() const {
    if (page_) return *page_;
    constexpr double margin = 4;
    return {std::floor(bounds_.left) - margin, std::floor(bounds_.top) - margin,
            std::ceil(bounds_.right) + margin, std::ceil(bounds_.bottom) + margin};
}

}  // namespace latent::plot
