#include "plot/drawing.hpp"

#include <cmath>

#include "plot/canvas.hpp"
#include "plot/letters.hpp"

namespace latent::plot {
namespace {

std::string fitted(const Label& label) {
    const auto all = letters_of(label.text);
    const auto fits = [&](const std::string& text) {
        return text_width(text) * label.size <= label.room;
    };
    const auto most = static_cast<std::size_t>(4 * label.room / label.size);
    if (all.size() <= most && fits(spelled(all))) return spelled(all);
    for (std::size_t kept = std::min(all.size(), most); kept > 0; --kept) {
        auto text =
            spelled(all.substr(0, kept - kept / 2) + U'…' + all.substr(all.size() - kept / 2));
        if (fits(text)) return text;
    }
    return "…";
}

}  // namespace

double Label::width() const {
    return text_width(fitted(*this)) * size;
}

void Drawing::add(Mark mark) {
    if (auto* label = std::get_if<Label>(&mark)) {
        label->text = fitted(*label);
        const double half = label->width() / 2;
        const double shift = (1 - 2 * label->lead()) * half;
        if (label->upward) {
            cover({label->at.x, label->at.y - shift}, 0.6 * label->size, half);
        } else {
            cover({label->at.x + shift, label->at.y}, half, 0.6 * label->size);
        }
    } else if (const auto* line = std::get_if<Line>(&mark)) {
        for (const Point point : line->points) cover(point, 0, 0);
    } else if (const auto* patch = std::get_if<Patch>(&mark)) {
        for (const Point corner : patch->corners) cover(corner, 0, 0);
    } else if (const auto* disc = std::get_if<Disc>(&mark)) {
        cover(disc->centre, disc->radius, disc->radius);
    } else {
        for (const Point corner : std::get<Bitmap>(mark).box.corners()) cover(corner, 0, 0);
    }
    marks_.push_back(std::move(mark));
}

void Drawing::cover(Point centre, double across, double down) {
    covered_ = {std::min(covered_.left, centre.x - across), std::min(covered_.top, centre.y - down),
                std::max(covered_.right, centre.x + across),
                std::max(covered_.bottom, centre.y + down)};
}

Box Drawing::page() const {
    constexpr double margin = 4;
    return {std::floor(covered_.left) - margin, std::floor(covered_.top) - margin,
            std::ceil(covered_.right) + margin, std::ceil(covered_.bottom) + margin};
}

}  // namespace latent::plot
