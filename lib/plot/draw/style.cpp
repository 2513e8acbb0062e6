#include "plot/draw/style.hpp"

#include "base/error.hpp"

namespace latent::plot {

Strings Style::renamed(Strings own) const {
    const Strings old = own;
    const auto rename = [&](const std::string& entry) {
        for (std::size_t i = 0; i < old.size(); ++i) {
            if (!entry.starts_with(old[i] + '=')) continue;
            own[i] = entry.substr(old[i].size() + 1);
            return true;
        }
        return false;
    };
    if (std::ranges::all_of(legend, rename)) return own;
    if (old.empty()) throw UsageError("--legend cannot apply, as this picture has no legend");
    if (legend.size() != old.size())
        throw UsageError("--legend takes {}, for {}; or OLD=NEW for some of those",
                         counted(std::ssize(old), "name"), listed(old));
    return legend;
}

Drawing Style::fitted(Callback<Drawing(Stretch)> draw) const {
    const auto titled = [&](Stretch stretch) {
        constexpr double size = 11;
        constexpr double shortest_limit = 400;
        Drawing drawing = draw(stretch);
        const Box box = drawing.page();
        if (!title.empty())
            drawing.add(Label{title,
                              {box.centre().x, box.top - 7},
                              Align::middle,
                              size,
                              std::max(box.width(), shortest_limit)});
        return drawing;
    };
    Stretch stretch;
    Drawing drawing = titled(stretch);
    if (!page) return drawing;

    // Margins and legends do not stretch, so each round makes up only for most of the difference.
    constexpr int most_rounds = 12;
    constexpr double least_stretch = 0.35;
    constexpr double most_stretch = 20;
    constexpr double slack = 4;  // in points
    Box box = drawing.page();
    double zoom = page->scales_type
                      ? std::sqrt(page->width * page->height / (box.width() * box.height()))
                      : 1;
    const auto adjust = [&](double& factor, double length, double wanted) {
        const double before = factor;
        if (length > wanted || length < wanted - slack)
            factor =
                std::clamp(factor * (wanted - slack / 2) / length, least_stretch, most_stretch);
        return factor != before;
    };
    for (int round = 0; round < most_rounds; ++round) {
        const bool wider = adjust(stretch.across, box.width(), page->width / zoom);
        if (!adjust(stretch.down, box.height(), page->height / zoom) && !wider) break;
        drawing = titled(stretch);
        box = drawing.page();
    }
    // What still does not fit shrinks, with its type.
    zoom = std::min({zoom, page->width / box.width(), page->height / box.height()});
    drawing.set_page(page->width, page->height, zoom);
    return drawing;
}

}  // namespace latent::plot
