#include "image/augmentation.hpp"

#include <cmath>

#include "math/random.hpp"
#include "parallel/parallel_for.hpp"
#include "table/views.hpp"

namespace latent {
namespace {

/// Reads each pixel from where an affine map takes it, between the four nearest.
template <class T>
void warp(const T* image, const Shape& shape, Random random, float* out) {
    const Index channels = shape[2];
    const Index line = shape[1] * channels;
    const auto within = [&](float limit) {
        return limit * static_cast<float>(2 * random.uniform() - 1);
    };
    const float turn = within(0.2F);
    const std::array matrix{1 + within(0.12F), turn + within(0.1F), -turn + within(0.1F),
                            1 + within(0.12F)};
    const auto bottom = static_cast<float>(shape[0] - 1);
    const auto right = static_cast<float>(shape[1] - 1);
    const float centre_y = bottom * (0.5F + within(0.06F));
    const float centre_x = right * (0.5F + within(0.06F));
    for (Index i = 0; i < shape[0]; ++i) {
        const float down = static_cast<float>(i) - bottom / 2;
        for (Index j = 0; j < shape[1]; ++j) {
            const float across = static_cast<float>(j) - right / 2;
            const float y =
                std::min(std::max(centre_y + matrix[0] * down + matrix[1] * across, 0.F), bottom);
            const float x =
                std::min(std::max(centre_x + matrix[2] * down + matrix[3] * across, 0.F), right);
            const Index row = std::min(static_cast<Index>(y), shape[0] - 2);
            const Index column = std::min(static_cast<Index>(x), shape[1] - 2);
            const auto mix = [](float a, float b, float share) { return a + share * (b - a); };
            const float by_x = x - static_cast<float>(column);
            for (const T *at = image + row * line + column * channels, *end = at + channels;
                 at < end; ++at) {
                *out++ = mix(mix(at[0], at[channels], by_x),
                             mix(at[line], at[line + channels], by_x), y - static_cast<float>(row));
            }
        }
    }
}

class WarpedRows : public RowSource {
public:
    WarpedRows(const Rows& images, Shape image_shape, Index variants, Index seed)
        : RowSource(Type::float32, {variants * images->rows(), images->columns()}),
          images_(images),
          image_shape_(std::move(image_shape)),
          seed_(seed) {}

    Array block(Index first, Index count) const override {
        auto rows = first_indices(count);
        for (Index& row : rows) row += first;
        Array result(type(), {count, columns()});
        gather(rows, result);
        return result;
    }

    void gather(std::span<const Index> rows, const Array& out) const override {
        std::vector<Index> originals(rows.begin(), rows.end());
        for (Index& row : originals) row %= images_->rows();
        gathered(*images_, originals).visit_numbers([&](auto images) {
            parallel_for(std::ssize(rows), [&](Index i) {
                warp(&images(i, 0), image_shape_, Random(seed_, "warp", 0, rows[i]),
                     &out.matrix<float>()(i, 0));
            });
        });
    }

private:
    Rows images_;
    Shape image_shape_;
    Index seed_;
};

}  // namespace

Shape find_image_shape(const Table& table) {
    constexpr Index smallest = 8;
    const Shape& given = table.schema.image_shape;
    if (!given.empty()) return std::min(given[0], given[1]) >= smallest ? given : Shape();
    const Index width = table.schema.width();
    const Index side = std::lround(std::sqrt(width));
    if (side < smallest || side * side != width) return {};
    const auto sample = take(*table.values, Random(0, "shape").subset(table.values->rows(), 256));
    // Differences from the row before, so that what all rows share does not count.
    const auto unlikeness = [&](Index lag) {
        double total = 0;
        for (Index i = 1; i < sample.rows(); ++i) {
            for (Index j = 0; j + side < width; ++j)
                total += std::abs(sample(i, j) - sample(i - 1, j) -
                                  (sample(i, j + lag) - sample(i - 1, j + lag)));
        }
        return total;
    };
    const bool square = std::max(unlikeness(1), unlikeness(side)) < 0.85 * unlikeness(side / 2);
    return square ? Shape{side, side, 1} : Shape();
}

Rows random_affine(const Rows& images, const Shape& image_shape, Index variants, Index seed) {
    return std::make_shared<WarpedRows>(images, image_shape, variants, seed);
}

}  // namespace latent
