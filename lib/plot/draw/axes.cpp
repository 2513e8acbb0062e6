#include "plot/draw/axes.hpp"

#include <fmt/format.h>

#include "base/text.hpp"

namespace latent::plot {
namespace {

constexpr double tick_length = 3;
constexpr double title_overhang = 12;
/// Keeps a round value on its own side of a floor or a ceiling.
constexpr double rounding_slack = 1e-9;

double length_of(const Tick& tick) {
    return tick.text.empty() ? tick_length / 2 : tick_length;
}

int exponent_of(double value) {
    return static_cast<int>(std::floor(std::log10(value) + rounding_slack));
}

std::vector<Tick> ticks_at(const Axis& axis, double step) {
    const int coarse = exponent_of(std::max(std::abs(axis.low), std::abs(axis.high)));
    const int fine = exponent_of(step);
    std::vector<Tick> ticks;
    for (auto i = std::llround(std::ceil(axis.low / step - rounding_slack));
         real(i) <= axis.high / step + rounding_slack; ++i) {
        const double value = real(i) * step;
        auto text = format_number(value, coarse < -4 ? 0 : std::max(-fine, 0));
        if (i != 0 && (fine > 6 || coarse < -4))
            text = format_number(value / std::pow(10, coarse), std::max(coarse - fine, 0)) + 'e' +
                   format_number(coarse, 0);
        ticks.push_back({value, text});
    }
    return ticks;
}

/// The nearest of 1, 2 and 5 times a power of ten.
double nice_step(double step) {
    const double power = std::pow(10, exponent_of(step));
    for (const auto& [digit, limit] : {std::pair(1, 1.42), {2, 3.17}, {5, 7.08}}) {
        if (step < limit * power) return digit * power;
    }
    return 10 * power;
}

/// Long integers may also go by quarters, as in 25,000.
double next_step(double step) {
    const bool is_two = std::lround(10 * step / std::pow(10, exponent_of(step))) == 20;
    return is_two && step > 10 && step < 1e7 ? 1.25 * step : nice_step(2.2 * step);
}

double widest_label(const std::vector<Tick>& ticks) {
    double width = 0;
    for (const Tick& tick : ticks) width = std::max(width, Label{tick.text}.width());
    return width;
}

/// 0.01, 200 or 5×10⁴
std::string power_text(double digit, int exponent) {
    if (std::abs(exponent) < 4)
        return format_number(digit * std::pow(10, exponent), std::max(-exponent, 0));
    const Strings raised{"⁰", "¹", "²", "³", "⁴", "⁵", "⁶", "⁷", "⁸", "⁹"};
    std::string text =
        replace_all(format_number(digit, 0) + "×10", "1×", "") + (exponent < 0 ? "⁻" : "");
    for (const char c : std::to_string(std::abs(exponent))) text += raised[c - '0'];
    return text;
}

/// For a scale that is not linear: 0, and the digits times powers of ten, the roundest first.
std::vector<Tick> ticks_by_decade(const Axis& axis, std::initializer_list<int> digits) {
    const bool is_log = axis.scale.kind == Transform::Kind::log;
    const int first = exponent_of(is_log ? axis.low : axis.scale.cofactor);
    std::vector<Tick> ticks;
    if (!is_log) ticks.push_back({0, "0"});
    for (const int digit : digits) {
        for (int e = exponent_of(std::max(-axis.low, axis.high)); e >= (axis.integer ? 0 : first);
             --e) {
            for (const double sign : {1, -1})
                ticks.push_back({sign * digit * std::pow(10, e), power_text(sign * digit, e)});
        }
    }
    std::erase_if(ticks, [&](const Tick& tick) {
        return std::abs(axis.fraction(tick.value) - 0.5) > 0.5 + rounding_slack;
    });
    return ticks;
}

/// Those that have room beside the ones before them.
std::vector<Tick> with_room(const std::vector<Tick>& ticks, const Axis& axis, double length,
                            bool side_by_side) {
    std::vector<Tick> kept;
    for (const Tick& tick : ticks) {
        const auto touches = [&](const Tick& other) {
            const double needed = tick.text.empty() ? 1.5
                                  : side_by_side    ? widest_label({tick, other}) + 4
                                                    : 1.5 * small_font;
            return std::abs(axis.fraction(tick.value) - axis.fraction(other.value)) * length <
                   needed;
        };
        if (std::ranges::none_of(kept, touches)) kept.push_back(tick);
    }
    return kept;
}

}  // namespace

std::string format_number(double value, int decimals) {
    std::string digits = fmt::format("{:.{}f}", std::abs(value), decimals);
    const auto whole = static_cast<Index>(std::min(digits.find('.'), digits.size()));
    for (Index at = whole - 3; whole > 4 && at > 0; at -= 3) digits.insert(at, 1, ',');
    return value < 0 && digits.find_first_not_of("0.") != std::string::npos ? "−" + digits : digits;
}

Axis Axis::titled(std::string text, bool at_integers) const {
    Axis copy = *this;
    copy.title = std::move(text);
    copy.integer = at_integers;
    return copy;
}

void Axis::include(double value) {
    if (!allows(value)) return;
    low = std::min(low, value);
    high = std::max(high, value);
}

Axis Axis::padded(double fraction) const {
    Axis axis = *this;
    axis.include(least);
    axis.include(most);
    const bool empty = axis.low > axis.high;
    const double from = empty ? 0 : scale(axis.low);
    const double to = empty ? 1 : scale(axis.high);
    const double size = std::max(std::abs(from), std::abs(to));
    double margin = empty ? 0 : fraction * (to - from);
    if (to - from <= 1e-12 * size + 1e-150) margin = integer || size < 1e-150 ? 0.5 : size / 100;
    axis.low = std::isinf(least) ? scale.inverse(from - margin) : least;
    axis.high = std::isinf(most) ? scale.inverse(to + margin) : most;
    if (!std::isfinite(scale(axis.low))) axis.low = low;  // the margin of a logarithm underflowed
    return axis;
}

double Axis::fraction(double value) const {
    constexpr double far_below = -1e3;
    if (value <= 0 && scale.kind == Transform::Kind::log) return far_below;
    return (scale(value) - scale(low)) / (scale(high) - scale(low));
}

std::vector<Tick> Axis::ticks(double length, bool side_by_side) const {
    constexpr std::size_t fewest_ticks = 3;
    if (!is_linear()) {
        auto found = ticks_by_decade(*this, {1});
        if (found.size() < fewest_ticks) found = ticks_by_decade(*this, {1, 5, 2});
        if (found.size() >= fewest_ticks) {
            for (const Tick& minor : ticks_by_decade(*this, {1, 2, 3, 4, 5, 6, 7, 8, 9}))
                found.push_back({minor.value, ""});
            return with_room(found, *this, length, side_by_side);
        }
    }
    double step = std::max(nice_step((high - low) * std::clamp(28 / length, 0.08, 0.22)),
                           integer ? 1.0 : 0.0);
    for (;; step = next_step(step)) {
        auto found = ticks_at(*this, step);
        const double needed = side_by_side ? widest_label(found) + 8 : 1.5 * small_font;
        if (found.size() < 2 || step / (high - low) * length >= needed)
            return with_room(found, *this, length, side_by_side);
    }
}

// By the method of Liang and Barsky.
std::vector<Line> Frame::clip(const Line& line) const {
    std::vector<Line> parts;
    if (line.points.empty()) return parts;
    bool joined = false;
    const auto fractions = [&](Point point) {
        return Point{x.fraction(point.x), y.fraction(point.y)};
    };
    Point from = fractions(line.closed ? line.points.back() : line.points.front());
    for (const Point next : std::span(line.points).subspan(line.closed ? 0 : 1)) {
        const Point to = fractions(next);
        double enter = 0;  // of the way between the two
        double leave = 1;
        const auto narrow = [&](double start, double end) {
            if (start == end && start >= 0 && start <= 1) return;
            const double low = -start / (end - start);  // infinite if they are level
            const double high = (1 - start) / (end - start);
            enter = std::max(enter, std::min(low, high));
            leave = std::min(leave, std::max(low, high));
        };
        narrow(from.x, to.x);
        narrow(from.y, to.y);
        const auto at = [&](double way) {
            return Point{box.left + std::lerp(from.x, to.x, way) * box.width(),
                         box.bottom - std::lerp(from.y, to.y, way) * box.height()};
        };
        if (enter < leave) {
            if (!joined) parts.push_back({{at(enter)}, line.pen});
            parts.back().points.push_back(at(leave));
        }
        joined = enter < leave && leave == 1;
        from = to;
    }
    if (line.closed && parts.size() == 1 && parts[0].points.size() > line.points.size() && joined) {
        parts[0].points.pop_back();
        parts[0].closed = true;
    }
    return parts;
}

void Frame::draw_x_axis(Drawing& drawing) const {
    drawing.add(Line{box.corners(), {}, true});
    for (const Tick& tick : x.ticks(box.width(), true)) {
        const double at = (*this)(tick.value, y.low).x;
        drawing.add(Line{{{at, box.bottom}, {at, box.bottom + length_of(tick)}}});
        if (!tick.text.empty()) drawing.add(Label{tick.text, {at, box.bottom + 10}, Align::middle});
    }
    drawing.add(
        title_label(x.title, {box.centre().x, box.bottom + 23}, box.width() + title_overhang));
}

void Frame::draw(Drawing& drawing) const {
    draw_x_axis(drawing);
    draw_y_axis(drawing);
}

void Frame::draw_y_axis(Drawing& drawing) const {
    for (const Tick& tick : y.ticks(box.height(), false)) {
        const double at = (*this)(x.low, tick.value).y;
        drawing.add(Line{{{box.left - length_of(tick), at}, {box.left, at}}});
        if (!tick.text.empty())
            drawing.add(Label{tick.text, {box.left - tick_length - 2, at}, Align::end});
    }
    drawing.add(title_label(y.title, {box.left - left_margin() + 5, box.centre().y},
                            box.height() + title_overhang, true));
}

void Frame::draw_note(Drawing& drawing, const std::string& text) const {
    drawing.add(Label{text, {box.right, box.top - 7}, Align::end, 7, box.width()});
}

double Frame::left_margin() const {
    return widest_label(y.ticks(box.height(), false)) + 20;
}

}  // namespace latent::plot
