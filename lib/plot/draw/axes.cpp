#include "plot/draw/axes.hpp"

#include <fmt/format.h>

namespace latent::plot {
namespace {

constexpr double tick_length = 3;
/// Keeps a round value on its own side of a floor or a ceiling.
constexpr double rounding_slack = 1e-9;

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

}  // namespace

std::string format_number(double value, int decimals) {
    std::string digits = fmt::format("{:.{}f}", std::abs(value), decimals);
    const auto whole = static_cast<Index>(std::min(digits.find('.'), digits.size()));
    for (Index at = whole - 3; whole > 4 && at > 0; at -= 3) digits.insert(at, 1, ',');
    return value < 0 && digits.find_first_not_of("0.") != std::string::npos ? "−" + digits : digits;
}

void Axis::include(double value) {
    if (!is_drawable(value)) return;
    low = std::min(low, value);
    high = std::max(high, value);
}

Axis Axis::padded(double fraction) const {
    if (low > high) return {title, integer, 0, 1};
    const double size = std::max(std::abs(low), std::abs(high));
    double margin = fraction * (high - low);
    if (high - low <= 1e-12 * size + 1e-150) margin = integer || size < 1e-150 ? 0.5 : size / 100;
    return {title, integer, low - margin, high + margin};
}

std::vector<Tick> Axis::ticks(double length, bool side_by_side) const {
    double step = std::max(nice_step((high - low) * std::clamp(28 / length, 0.08, 0.22)),
                           integer ? 1.0 : 0.0);
    for (;; step = next_step(step)) {
        auto found = ticks_at(*this, step);
        const double needed = side_by_side ? widest_label(found) + 8 : 1.5 * small_font;
        if (found.size() < 2 || step / (high - low) * length >= needed) return found;
    }
}

// By the method of Liang and Barsky.
std::vector<Line> Frame::clip(const Line& line) const {
    std::vector<Line> parts;
    bool joined = false;
    Point from = line.closed ? line.points.back() : line.points.front();
    for (const Point to : std::span(line.points).subspan(line.closed ? 0 : 1)) {
        double enter = 0;  // fractions of the way between the two
        double leave = 1;
        const auto narrow = [&](double start, double end, const Axis& axis) {
            const double low = (axis.low - start) / (end - start);  // infinite if they are level
            const double high = (axis.high - start) / (end - start);
            enter = std::max(enter, std::min(low, high));
            leave = std::min(leave, std::max(low, high));
        };
        narrow(from.x, to.x, x);
        narrow(from.y, to.y, y);
        const auto at = [&](double fraction) {
            return (*this)(std::lerp(from.x, to.x, fraction), std::lerp(from.y, to.y, fraction));
        };
        if (enter < leave) {
            if (!joined) parts.push_back({{at(enter)}, line.pen});
            parts.back().points.push_back(at(leave));
        }
        joined = enter < leave && leave == 1;
        from = to;
    }
    if (parts.size() == 1 && parts[0].points.size() > line.points.size() && joined) {
        parts[0].points.pop_back();
        parts[0].closed = true;
    }
    return parts;
}

void Frame::draw_x_axis(Drawing& drawing) const {
    drawing.add(Line{box.corners(), {}, true});
    for (const Tick& tick : x.ticks(box.width(), true)) {
        const double at = (*this)(tick.value, y.low).x;
        drawing.add(Line{{{at, box.bottom}, {at, box.bottom + tick_length}}});
        drawing.add(Label{tick.text, {at, box.bottom + 10}, Align::middle});
    }
    drawing.add(title_label(x.title, {box.centre().x, box.bottom + 23}, box.width()));
}

void Frame::draw(Drawing& drawing) const {
    draw_x_axis(drawing);
    for (const Tick& tick : y.ticks(box.height(), false)) {
        const double at = (*this)(x.low, tick.value).y;
        drawing.add(Line{{{box.left - tick_length, at}, {box.left, at}}});
        drawing.add(Label{tick.text, {box.left - tick_length - 2, at}, Align::end});
    }
    drawing.add(
        title_label(y.title, {box.left - left_margin() + 5, box.centre().y}, box.height(), true));
}

void Frame::draw_note(Drawing& drawing, const std::string& text) const {
    drawing.add(Label{text, {box.right, box.top - 7}, Align::end, 7, box.width()});
}

double Frame::left_margin() const {
    return widest_label(y.ticks(box.height(), false)) + 20;
}

}  // namespace latent::plot
