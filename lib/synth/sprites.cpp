#include "synth/synth.hpp"

#include <array>
#include <cmath>
#include <numbers>

#include "math/random.hpp"
#include "parallel/parallel_for.hpp"

namespace latent::synth {
namespace {

/// A generative factor, with evenly spaced values.
struct FactorRange {
    const char* name;
    Index count;
    double min;
    double max;
};

// A quarter turn brings a square back to itself, so no two combinations look the same.
constexpr std::array<FactorRange, 5> sprite_factors{{{"shape", 3, 0, 2},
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

/// Antialiased by 4 x 4 supersampling.
void render(const std::array<double, 5>& factors, MatrixView<std::uint8_t> image) {
    const auto [shape, scale, degrees, x, y] = factors;
    const double cosine = std::cos(degrees * std::numbers::pi / 180) / (0.3 * scale);
    const double sine = std::sin(degrees * std::numbers::pi / 180) / (0.3 * scale);
    const auto coordinate = [&](Index pixel, Index point) {
        return (static_cast<double>(4 * pixel + point) + 0.5) / static_cast<double>(4 * image.rows);
    };
    for (Index row = 0; row < image.rows; ++row) {
        for (Index column = 0; column < image.columns; ++column) {
            int covered = 0;
            for (Index point = 0; point < 16; ++point) {
                const double across = coordinate(column, point % 4) - x;
                const double down = coordinate(row, point / 4) - y;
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
    for (const FactorRange& range : sprite_factors) count *= range.count;
    return count;
}

store::Document Sprites::block(Index first, Index count) const {
    const Array pixels(Type::uint8, {count, size * size});
    Matrix<double> values(sprite_factors.size(), count);
    parallel_for(count, [&](Index i) {
        Index rest =
            seed ? Random(*seed, "sprites", 0, first + i).below(combinations()) : first + i;
        std::array<double, 5> factors{};
        for (Index f = 4; f >= 0; rest /= sprite_factors[f--].count) {
            const FactorRange& range = sprite_factors[f];
            const double value = std::lerp(
                range.min, range.max,
                static_cast<double>(rest % range.count) / static_cast<double>(range.count - 1));
            values(f, i) = factors[f] = std::round(value * 1e4) / 1e4;
        }
        render(factors, {&pixels.matrix<std::uint8_t>()(i, 0), size, size});
    });
    store::Document part{
        .data = Table{rows_of(pixels), {unnamed_columns(size * size), {size, size, 1}}}};
    Strings shapes;
    for (const double shape : values.row(0))
        shapes.emplace_back(shape_names.at(std::lround(shape)));
    for (Index f = 0; f < values.rows(); ++f)
        part.rows.add(sprite_factors[f].name,
                      rows_of(f == 0 ? Array::of(shapes) : Array::of(values.row(f))));
    return part;
}

}  // namespace latent::synth
