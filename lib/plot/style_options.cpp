#include "plot/style_options.hpp"

#include <map>

#include "base/error.hpp"

namespace latent::plot {
namespace {

Style::Page page_of(const std::string& size, bool for_bitmap) {
    constexpr double inch = 72;
    constexpr double shortest = inch / 2;
    constexpr double longest = 24 * inch;  // its bitmap takes 200 MB
    const std::map<std::string, double> units{
        {"in", inch},
        {"cm", inch / 2.54},
        {"mm", inch / 25.4},
        {"pt", 1},
        {"px", for_bitmap ? 1.0 / pixels_per_point : inch / 96}};
    const auto end = size.find_last_of("0123456789") + 1;
    const Strings sides = split(replace_all(lowercase(size.substr(0, end)), ",", "x"), 'x');
    const auto side = [&](std::size_t i) {
        return sides.size() == 2 ? parse_double(trim(sides[i])).value_or(NAN) : NAN;
    };
    std::string unit = lowercase(trim(size.substr(end)));
    if (unit.empty()) unit = side(0) * inch <= longest ? "in" : "px";
    const double points = units.contains(unit) ? units.at(unit) : NAN;
    const Style::Page page{side(0) * points, side(1) * points, unit == "px"};
    if (std::isnan(page.width + page.height))
        throw UsageError(
            "--size takes a width, a height and their unit, as in 6x4in, 89x70mm or 1200x800px");
    if (std::min(page.width, page.height) < shortest || std::max(page.width, page.height) > longest)
        throw UsageError(
            "--size takes sides from {:.4g} to {:.4g}{}; the units are in, cm, mm, pt and px",
            shortest / points, longest / points, unit);
    return page;
}

Axis axis_of(const StyleOptions::AxisOptions& options, double cofactor, char letter) {
    using enum Transform::Kind;
    Axis axis{.scale = {options.scale == Scale::linear ? none
                        : options.scale == Scale::log  ? log
                                                       : arcsinh,
                        cofactor}};
    if (options.limits.empty()) return axis;
    const auto limit = [&](const std::string& text, double otherwise) {
        if (text == "auto" || text.empty()) return otherwise;
        const double value = parse_double(text).value_or(NAN);
        if (!Axis{.scale = axis.scale}.allows(value))
            throw UsageError("--{}lim takes {}numbers or auto, not {}", letter,
                             options.scale == Scale::log ? "positive " : "", in_quotes(text));
        return value;
    };
    axis.least = limit(options.limits.front(), -HUGE_VAL);
    axis.most = limit(options.limits.back(), HUGE_VAL);
    // Ends that differ only by rounding would have no ticks between them.
    const double length = axis.most - axis.least;
    if (options.limits.size() != 2 || length < 1e-150 || length < 1e-12 * std::abs(axis.least))
        throw UsageError("--{}lim takes a lower and then a higher number, as in 0,10 or 0,auto",
                         letter);
    return axis;
}

}  // namespace

Style StyleOptions::style(bool for_bitmap) const {
    return {title, size.empty() ? std::nullopt : std::optional(page_of(size, for_bitmap)),
            axis_of(x, cofactor, 'x'), axis_of(y, cofactor, 'y'), legend};
}

}  // namespace latent::plot
