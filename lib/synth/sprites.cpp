#include "synth/sprites.hpp"

#include <array>
#include <cmath>
#include <numbers>

#include "parallel/parallel_for.hpp"
#include "math/random.hpp"

namespace latent::synth {
namespace {

/// Its values are evenly spaced.
struct Axis {
    const char* name;
    Index count;
    double least;
    double most;
};

// A quarter turn brings a square back to itself, so no two combinations look the same.
constexpr std::array<Axis, 5> sprite_axes{{{"shape", 3, 0, 2},
                                           {"scale", 6, 0.5, 1},
                                           {"angle", 10, 0, 81},
                                           {"x", 16, 0.3, 0.7},
                                           {"y", 16, 0.3, 0.7}}};
constexpr std::array shape_names{"square", "ellipse", "triangle"};

/// In units of the sprite's radius, which at full scale is three tenths of the side.
bool covers(Index shape, double u, double v) {
    if (shape == 0) return std::max(std::abs(u), std::abs(v)) < 0.7;
    if (shape == 1) return u * u + v * v / 0.36 < 1;
    return v < 0.5 && std::numbers::sqrt3 * std::abs(u) < v + 1;
}

/// A pixel's grey is the share of 4 x 4 points in it that the shape covers.
void paint(const std::array<double, 5>& factors, MatrixView<std::uint8_t> image) {
    const auto [shape, scale, degrees, x, y] = factors;
    const double cosine = std::cos(degrees * std::numbers::pi / 180) / (0.3 * scale);
    const double sine = std::sin(degrees * std::numbers::pi / 180) / (0.3 * scale);
    const auto place = [&](Index pixel, Index point) {
        return (static_cast<double>(4 * pixel + point) + 0.5) / static_cast<double>(4 * image.rows);
    };
    for (Index row = 0; row < image.rows; ++row) {
        for (Index column = 0; column < image.columns; ++column) {
            int covered = 0;
            for (Index point = 0; point < 16; ++point) {
                const double across = place(column, point % 4) - x;
                const double down = place(row, point / 4) - y;
                covered += covers(std::lround(shape), cosine * across - sine * down,
                                  sine * across + cosine * down);
            }
            image(row, column) = static_cast<std::uint8_t>(covered * 255 / 16);
        }
    }
}

}  // namespace

Index Sprites::combinations() {
    Index count = 1;
    for (const Axis& axis : sprite_axes) count *= axis.count;
    return count;
}

store::Document Sprites::block(Index first, Index count) const {
    const Array pixels(Type::uint8, {count, size * size});
    Matrix<double> values(sprite_axes.size(), count);
    parallel_for(count, [&](Index i) {
        Index rest =
            seed ? Random(*seed, "sprites", 0, first + i).below(combinations()) : first + i;
        std::array<double, 5> factors{};
        for (Index f = 4; f >= 0; rest /= sprite_axes[f--].count) {
            const Axis& axis = sprite_axes[f];
            const double value = std::lerp(
                axis.least, axis.most,
                static_cast<double>(rest % axis.count) / static_cast<double>(axis.count - 1));
            values(f, i) = factors[f] = std::round(value * 1e4) / 1e4;
        }
        paint(factors, {&pixels.matrix<std::uint8_t>()(i, 0), size, size});
    });
    store::Document part{
        .data = Table{rows_of(pixels), {unnamed_columns(size * size), {size, size, 1}}}};
    Strings shapes;
    for (const double shape : values.row(0))
        shapes.emplace_back(shape_names.at(std::lround(shape)));
    for (Index f = 0; f < values.rows(); ++f)
        part.rows.add(sprite_axes[f].name,
                      rows_of(f == 0 ? Array::of(shapes) : Array::of(values.row(f))));
    return part;
}

}  // namespace latent::synth
