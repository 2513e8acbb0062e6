// Histograms of oriented gradients (Dalal and Triggs, 2005).
#include "image/hog.hpp"

#include <cmath>
#include <numbers>
#include <numeric>

#include "parallel/parallel_for.hpp"

namespace latent {
namespace {

constexpr Index directions = 8;

Index grid_points(Index pixels) {
    return std::clamp<Index>(pixels / 2, 2, 7);
}

/// A position, shared between the whole numbers on either side of it.
struct Between {
    explicit Between(float position)
        : lower(static_cast<Index>(position)), upper_share(position - static_cast<float>(lower)) {}
    float share(Index side) const { return side == 0 ? 1 - upper_share : upper_share; }

    Index lower;
    float upper_share;
};

Between on_grid(Index pixel, Index pixels) {
    const auto points = static_cast<float>(grid_points(pixels));
    const float position =
        (static_cast<float>(pixel) + 0.5F) * points / static_cast<float>(pixels) - 0.5F;
    return Between(std::clamp(position, 0.F, points - 1.001F));
}

template <class T>
void add_edges(const T* image, const Shape& shape, Index channel, std::span<float> out) {
    const auto pixel = [&](Index i, Index j) {
        const Index at = std::clamp<Index>(i, 0, shape[0] - 1) * shape[1] +
                         std::clamp<Index>(j, 0, shape[1] - 1);
        return static_cast<double>(image[at * shape[2] + channel]);
    };
    for (Index i = 0; i < shape[0]; ++i) {
        for (Index j = 0; j < shape[1]; ++j) {
            const auto down = static_cast<float>(pixel(i + 1, j) - pixel(i - 1, j));
            const auto across = static_cast<float>(pixel(i, j + 1) - pixel(i, j - 1));
            const float strength = std::hypot(down, across);
            if (strength == 0) continue;
            const Between y = on_grid(i, shape[0]);
            const Between x = on_grid(j, shape[1]);
            const Between angle((std::atan2(down, across) / (2 * std::numbers::pi_v<float>)+1) *
                                directions);
            for (Index corner = 0; corner < 8; ++corner) {
                const Index a = corner / 4;
                const Index b = corner / 2 % 2;
                const Index c = corner % 2;
                const Index point = (y.lower + a) * grid_points(shape[1]) + x.lower + b;
                out[point * directions + (angle.lower + c) % directions] +=
                    strength * y.share(a) * x.share(b) * angle.share(c);
            }
        }
    }
}

}  // namespace

Index hog_size(const Shape& image_shape) {
    return grid_points(image_shape[0]) * grid_points(image_shape[1]) * directions;
}

void hog_features(const Array& images, Index first, const Shape& image_shape,
                  MatrixView<float> out) {
    fill(out, 0);
    images.visit_numbers([&](auto values) {
        parallel_for(out.rows, [&](Index i) {
            const auto row = out.row(i);
            for (Index channel = 0; channel < image_shape[2]; ++channel)
                add_edges(&values(first + i, 0), image_shape, channel, row);
            const float total = std::reduce(row.begin(), row.end());
            for (float& value : row) value = total > 0 ? std::sqrt(value / total) : 0;
        });
    });
}

}  // namespace latent
