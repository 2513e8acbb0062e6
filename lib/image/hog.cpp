#include "image/hog.hpp"

#include <cassert>
#include <cmath>
#include <numbers>
#include <numeric>

#include "parallel/parallel_for.hpp"

namespace latent {
namespace {

constexpr Index orientations = 8;
constexpr Index max_cells = 7;  // along a side

Index cells_along(Index pixels) {
    return std::clamp<Index>(pixels / 2, 2, max_cells);
}

/// Linear interpolation between the two bins on either side of a position.
struct SoftBin {
    explicit SoftBin(float position)
        : lower(static_cast<Index>(position)), upper_weight(position - static_cast<float>(lower)) {}
    float weight(Index side) const { return side == 0 ? 1 - upper_weight : upper_weight; }

    Index lower;
    float upper_weight;
};

SoftBin cell_of(Index pixel, Index pixels) {
    const auto cells = static_cast<float>(cells_along(pixels));
    const float position =
        (static_cast<float>(pixel) + 0.5F) * cells / static_cast<float>(pixels) - 0.5F;
    // Just short of the last cell, so that the upper bin exists.
    return SoftBin(std::clamp(position, 0.F, cells - 1.001F));
}

void add_gradients(const auto* image, const Shape& shape, Index channel, std::span<float> out) {
    const auto pixel = [&](Index i, Index j) {
        const Index at = std::clamp<Index>(i, 0, shape[0] - 1) * shape[1] +
                         std::clamp<Index>(j, 0, shape[1] - 1);
        return static_cast<double>(image[at * shape[2] + channel]);
    };
    for (Index i = 0; i < shape[0]; ++i) {
        for (Index j = 0; j < shape[1]; ++j) {
            const auto dy = static_cast<float>(pixel(i + 1, j) - pixel(i - 1, j));
            const auto dx = static_cast<float>(pixel(i, j + 1) - pixel(i, j - 1));
            const float magnitude = std::hypot(dy, dx);
            if (magnitude == 0) continue;
            const SoftBin y = cell_of(i, shape[0]);
            const SoftBin x = cell_of(j, shape[1]);
            const SoftBin angle((std::atan2(dy, dx) / (2 * std::numbers::pi_v<float>)+1) *
                                orientations);
            for (Index corner = 0; corner < 8; ++corner) {
                const Index a = corner / 4;
                const Index b = corner / 2 % 2;
                const Index c = corner % 2;
                const Index cell = (y.lower + a) * cells_along(shape[1]) + x.lower + b;
                out[cell * orientations + (angle.lower + c) % orientations] +=
                    magnitude * y.weight(a) * x.weight(b) * angle.weight(c);
            }
        }
    }
}

}  // namespace

Index hog_size(const Shape& image_shape) {
    return cells_along(image_shape[0]) * cells_along(image_shape[1]) * orientations;
}

void hog_features(const Array& images, const Shape& image_shape, MatrixView<float> out) {
    assert(out.columns == hog_size(image_shape));
    fill(out, 0);
    images.visit_numbers([&](auto values) {
        parallel_for(out.rows, [&](Index i) {
            const auto row = out.row(i);
            for (Index channel = 0; channel < image_shape[2]; ++channel)
                add_gradients(&values(i, 0), image_shape, channel, row);
            const float total = std::reduce(row.begin(), row.end());
            for (float& value : row) value = total > 0 ? std::sqrt(value / total) : 0;
        });
    });
}

}  // namespace latent
