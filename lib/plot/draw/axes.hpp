#pragma once

#include <cmath>

#include "plot/draw/drawing.hpp"
#include "preprocess/transform.hpp"

namespace latent::plot {

/// Not missing, nor so large that sums of squares would overflow.
inline bool is_drawable(double value) {
    return std::abs(value) < 1e150;
}

/// With that many decimals, a true minus sign, and commas from 10,000 on.
std::string format_number(double value, int decimals);

struct Tick {
    double value;
    std::string text;  ///< empty for a minor tick
};

struct Axis {
    /// A copy with that title.
    Axis titled(std::string text, bool at_integers = false) const;

    bool is_linear() const { return scale.kind == Transform::Kind::none; }
    /// Whether the value is drawable, has a place on this scale, and lies within the limits.
    bool allows(double value) const {
        return is_drawable(value) && is_drawable(scale(value)) && value >= least && value <= most;
    }
    /// Widens it to hold the value, if it allows that.
    void include(double value);
    /// Each end is at its limit, or else gets a margin. It is then never empty.
    Axis padded(double fraction = 0.04) const;

    /// 0 at `low` and 1 at `high`. What a logarithmic scale lacks lies far below.
    double fraction(double value) const;
    /// The inverse.
    double at(double fraction) const {
        return scale.inverse(std::lerp(scale(low), scale(high), fraction));
    }
    /// Round values whose texts do not touch, whether they stand side by side or one above another.
    std::vector<Tick> ticks(double length, bool side_by_side) const;

    std::string title{};
    bool integer = false;  ///< ticks are at integers only
    double low = HUGE_VAL;
    double high = -HUGE_VAL;
    Transform scale{};
    double least = -HUGE_VAL;  ///< the limits that the user has set
    double most = HUGE_VAL;
};

/// A box on the page, and the values that it spans.
struct Frame {
    Point operator()(double across, double up) const {
        return {box.left + x.fraction(across) * box.width(),
                box.bottom - y.fraction(up) * box.height()};
    }

    /// The same, but what lies outside is moved to the edge.
    Point clamped(double across, double up) const {
        return (*this)(std::clamp(across, x.low, x.high), std::clamp(up, y.low, y.high));
    }

    bool contains(Point values) const {
        return values.x >= x.low && values.x <= x.high && values.y >= y.low && values.y <= y.high;
    }
    /// From a line through values to its visible parts on the page.
    std::vector<Line> clip(const Line& line) const;
    void draw_clipped(Drawing& drawing, const Line& line) const {
        for (const Line& part : clip(line)) drawing.add(part);
    }

    /// The box and both axes.
    void draw(Drawing& drawing) const;
    /// The box and the horizontal axis.
    void draw_x_axis(Drawing& drawing) const;
    void draw_y_axis(Drawing& drawing) const;
    /// In small type, above the box.
    void draw_note(Drawing& drawing, const std::string& text) const;
    /// How far the vertical axis and its title reach to the left.
    double left_margin() const;

    Box box;
    Axis x;
    Axis y;
};

}  // namespace latent::plot
