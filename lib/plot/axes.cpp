#include "plot/axes.hpp"

#include <fmt/format.h>

namespace latent::plot {
namespace {

constexpr double tick_length = 3;

int exponent_of(double value) {
    return static_cast<int>(std::floor(std::log10(value) + 1e-9));
}

std::vector<Tick> multiples(const Axis& axis, double step) {
    const int coarse = exponent_of(std::max(std::abs(axis.low), std::abs(axis.high)));
    const int fine = exponent_of(step);
    std::vector<Tick> ticks;
    for (auto i = std::llround(std::ceil(axis.low / step - 1e-9));
         real(i) <= axis.high / step + 1e-9; ++i) {
        const double value = real(i) * step;
        auto text = numeral(value, coarse < -4 ? 0 : std::max(-fine, 0));
        if (i != 0 && (fine > 6 || coarse < -4))
            text = numeral(value / std::pow(10, coarse), std::max(coarse - fine, 0)) + 'e' +
                   numeral(coarse, 0);
        ticks.push_back({value, text});
    }
    return ticks;
}

/// The nearest of 1, 2 and 5 times a power of ten.
double round_step(double step) {
    const double power = std::pow(10, exponent_of(step));
    for (const auto& [digit, limit] : {std::pair(1, 1.42), {2, 3.17}, {5, 7.08}}) {
        if (step < limit * power) return digit * power;
    }
    return 10 * power;
}

/// Long whole numbers may also go by quarters, as in 25,000.
double next_step(double step) {
    const bool is_two = std::lround(10 * step / std::pow(10, exponent_of(step))) == 20;
    return is_two && step > 10 && step < 1e7 ? 1.25 * step : round_step(2.2 * step);
}

double widest(const std::vector<Tick>& ticks) {
    double width = 0;
    for (const Tick& tick : ticks) width = std::max(width, Label{tick.text}.width());
    return width;
}

}  // namespace

std::string numeral(double value, int decimals) {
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

Axis Axis::padded(double share) const {
    if (low > high) return {title, whole, 0, 1};
    const double size = std::max(std::abs(low), std::abs(high));
    double margin = share * (high - low);
    if (high - low <= 1e-12 * size + 1e-150) margin = whole || size < 1e-150 ? 0.5 : size / 100;
    return {title, whole, low - margin, high + margin};
}

std::vector<Tick> Axis::ticks(double length, bool side_by_side) const {
    double step =
        std::max(round_step((high - low) * std::clamp(28 / length, 0.08, 0.22)), whole ? 1.0 : 0.0);
    for (;; step = next_step(step)) {
        auto found = multiples(*this, step);
        const double needed = side_by_side ? widest(found) + 8 : 1.5 * small_type;
        if (found.size() < 2 || step / (high - low) * length >= needed) return found;
    }
}

void Frame::draw_base(Drawing& drawing) const {
    drawing.add(Line{box.corners(), {}, true});
    for (const Tick& tick : x.ticks(box.width(), true)) {
        const double at = (*this)(tick.value, y.low).x;
        drawing.add(Line{{{at, box.bottom}, {at, box.bottom + tick_length}}});
        drawing.add(Label{tick.text, {at, box.bottom + 10}, Align::middle});
    }
    drawing.add(
        Label{x.title, {box.centre().x, box.bottom + 23}, Align::middle, title_type, box.width()});
}

void Frame::draw(Drawing& drawing) const {
    draw_base(drawing);
    for (const Tick& tick : y.ticks(box.height(), false)) {
        const double at = (*this)(x.low, tick.value).y;
        drawing.add(Line{{{box.left - tick_length, at}, {box.left, at}}});
        drawing.add(Label{tick.text, {box.left - tick_length - 2, at}, Align::end});
    }
    drawing.add(Label{y.title,
                      {box.left - left_margin() + 5, box.centre().y},
                      Align::middle,
                      title_type,
                      box.height(),
                      true});
}

void Frame::draw_note(Drawing& drawing, const std::string& text) const {
    drawing.add(Label{text, {box.right, box.top - 7}, Align::end, 7, box.width()});
}

double Frame::left_margin() const {
    return widest(y.ticks(box.height(), false)) + 20;
}

}  // namespace latent::plot
