#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "math/matrix.hpp"

/// A picture as a list of marks, the same for every format. Lengths are in points of 1/72 inch,
/// and y runs down. The page has no edges: it is cropped when the picture is written.
namespace latent::plot {

using Colour = std::uint32_t;  ///< 0xRRGGBB
constexpr Colour black = 0x000000;
constexpr Colour white = 0xffffff;

/// Of a PNG file, and of whatever is drawn as a bitmap.
constexpr int pixels_per_point = 4;

constexpr double small_font = 8;
constexpr double title_font = 9;

constexpr double real(Index count) {
    return static_cast<double>(count);
}

struct Point {
    double x;
    double y;
};

struct Box {
    double width() const { return right - left; }
    double height() const { return bottom - top; }
    Point centre() const { return {(left + right) / 2, (top + bottom) / 2}; }
    std::vector<Point> corners() const {
        return {{left, top}, {right, top}, {right, bottom}, {left, bottom}};
    }
    bool overlaps(const Box& other) const {
        return left < other.right && other.left < right && top < other.bottom && other.top < bottom;
    }

    double left;
    double top;
    double right;
    double bottom;
};

struct Pen {
    Colour colour = black;
    double width = 0.6;
    double dash = 0;  ///< the length of a dash and of a space; 0 for a solid line
};

struct Line {
    std::vector<Point> points;
    Pen pen{};
    bool closed = false;
};

struct Patch {
    std::vector<Point> corners;
    Colour colour;
};

struct Disc {
    Point centre;
    double radius;
    Colour colour;
};

enum class Align { start, middle, end };

struct Label {
    /// As it will be drawn.
    double width() const;
    /// The fraction of its width that lies before `at`.
    double anchor() const { return static_cast<int>(align) / 2.0; }
    /// From `at` down to the baseline.
    double baseline_offset() const { return 0.36 * size; }

    std::string text;
    Point at{};  ///< halfway up its capitals
    Align align = Align::start;
    double size = small_font;
    double max_width = 150;  ///< a wider text is elided in the middle
    bool upward = false;     ///< it reads from the bottom to the top
    Colour colour = black;
    bool halo = false;  ///< a white outline sets it off from what lies below
};

constexpr double halo_width = 2;

inline Label title_label(std::string text, Point centre, double max_width, bool upward = false) {
    return {std::move(text), centre, Align::middle, title_font, max_width, upward};
}

struct Bitmap {
    Box box;
    Matrix<Colour> pixels;
};

using Mark = std::variant<Line, Patch, Disc, Label, Bitmap>;

class Drawing {
public:
    /// On top of the earlier ones.
    void add(Mark mark);

    const std::vector<Mark>& marks() const { return marks_; }
    /// All that has been drawn and a margin, in whole points.
    Box page() const;

    /// Centres it on a page of that size. It is enlarged by `zoom` when it is written.
    void set_page(double width, double height, double zoom);
    double zoom() const { return zoom_; }

private:
    std::optional<Box> page_;
    double zoom_ = 1;
    std::vector<Mark> marks_;
    Box bounds_{};
};

}  // namespace latent::plot
