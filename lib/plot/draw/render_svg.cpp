#include <fmt/format.h>

#include <boost/archive/iterators/base64_from_binary.hpp>
#include <boost/archive/iterators/transform_width.hpp>

#include "base/text.hpp"
#include "plot/draw/render.hpp"

namespace latent::plot {
namespace {

std::string base64(std::string_view bytes) {
    using namespace boost::archive::iterators;
    using Digits = base64_from_binary<transform_width<const char*, 6, 8>>;
    std::string text(Digits(bytes.data()), Digits(bytes.data() + bytes.size()));
    return text.append((3 - bytes.size() % 3) % 3, '=');
}

std::string coordinates(const std::vector<Point>& points) {
    Strings pairs;
    for (const Point point : points)
        pairs.push_back(fmt::format("{:.2f},{:.2f}", point.x, point.y));
    return join(pairs, " ");
}

std::string element(const Line& line) {
    return fmt::format(
        R"(<{} points="{}" fill="none" stroke="#{:06x}" stroke-width="{:.3g}"{}/>)",
        line.closed ? "polygon" : "polyline", coordinates(line.points), line.pen.colour,
        line.pen.width,
        line.pen.dash > 0 ? fmt::format(R"( stroke-dasharray="{}")", line.pen.dash) : "");
}

std::string element(const Patch& patch) {
    return fmt::format(R"(<polygon points="{}" fill="#{:06x}"/>)", coordinates(patch.corners),
                       patch.colour);
}

std::string element(const Disc& disc) {
    return fmt::format(R"(<circle cx="{:.2f}" cy="{:.2f}" r="{:.2f}" fill="#{:06x}"/>)",
                       disc.centre.x, disc.centre.y, disc.radius, disc.colour);
}

std::string element(const Label& label) {
    const Strings anchors{"start", "middle", "end"};
    const auto turn =
        fmt::format(R"x( transform="rotate(-90 {:.2f} {:.2f})")x", label.at.x, label.at.y);
    const auto halo =
        fmt::format(R"( stroke="#ffffff" stroke-width="{}" paint-order="stroke")", halo_width);
    return fmt::format(
        R"(<text x="{:.2f}" y="{:.2f}" font-size="{:.3g}" text-anchor="{}" fill="#{:06x}"{}{}>{}</text>)",
        label.at.x, label.at.y + label.baseline_offset(), label.size,
        anchors[static_cast<int>(label.align)], label.colour, label.upward ? turn : "",
        label.halo ? halo : "",
        replace_all(replace_all(replace_all(label.text, "&", "&amp;"), "<", "&lt;"), ">", "&gt;"));
}

std::string element(const Bitmap& bitmap) {
    return fmt::format(
        R"(<image x="{}" y="{}" width="{}" height="{}" xlink:href="data:image/png;base64,{}"/>)",
        bitmap.box.left, bitmap.box.top, bitmap.box.width(), bitmap.box.height(),
        base64(as_png(bitmap.pixels)));
}

}  // namespace

std::string as_svg(const Drawing& drawing) {
    const Box page = drawing.page();
    std::string text = fmt::format(
        R"(<?xml version="1.0" encoding="UTF-8"?>
<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink"
 width="{4:g}pt" height="{5:g}pt" viewBox="{0} {1} {2} {3}"
 font-family="DejaVu Sans, sans-serif" stroke-linejoin="round">
<rect x="{0}" y="{1}" width="{2}" height="{3}" fill="#ffffff"/>
)",
        page.left, page.top, page.width(), page.height(), page.width() * drawing.zoom(),
        page.height() * drawing.zoom());
    for (const Mark& mark : drawing.marks())
        text += std::visit([](const auto& one) { return element(one); }, mark) + '\n';
    return text + "</svg>\n";
}

}  // namespace latent::plot
