#include "image/augmentation.hpp"

#include <array>

#include "math/random.hpp"
#include "parallel/parallel_for.hpp"

namespace latent {
namespace {

// Small enough to keep what an image shows.
constexpr float max_rotation = 0.2F;  // radians
constexpr float max_scaling = 0.12F;
constexpr float max_shear = 0.1F;
constexpr float max_translation = 0.06F;  // of the side

/// Resamples an image under a random affine map, with bilinear interpolation.
void affine_resample(const auto* image, const Shape& shape, Random random, float* out) {
    const Index channels = shape[2];
    const Index stride = shape[1] * channels;
    const auto jitter = [&](float limit) {
        return limit * static_cast<float>(2 * random.uniform() - 1);
    };
    const float rotation = jitter(max_rotation);
    const std::array matrix{1 + jitter(max_scaling), rotation + jitter(max_shear),
                            -rotation + jitter(max_shear), 1 + jitter(max_scaling)};
    const auto bottom = static_cast<float>(shape[0] - 1);
    const auto right = static_cast<float>(shape[1] - 1);
    const float centre_y = bottom * (0.5F + jitter(max_translation));
    const float centre_x = right * (0.5F + jitter(max_translation));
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
            const auto lerp = [](float a, float b, float t) { return a + t * (b - a); };
            const float x_fraction = x - static_cast<float>(column);
            for (const auto *at = image + row * stride + column * channels, *end = at + channels;
                 at < end; ++at) {
                *out++ = lerp(lerp(at[0], at[channels], x_fraction),
                              lerp(at[stride], at[stride + channels], x_fraction),
                              y - static_cast<float>(row));
            }
        }
    }
}

class AugmentedRows : public RowSource {
public:
    AugmentedRows(const Rows& images, Shape image_shape, Index variants, Index seed)
        : RowSource(Type::float32, {variants * images->rows(), images->columns()}),
          images_(images),
          image_shape_(std::move(image_shape)),
          seed_(seed) {}

    Array block(Index first, Index count) const override {
        return gathered(*this, indices_in({first, count}));
    }

    void gather(std::span<const Index> rows, const Array& out) const override {
        std::vector<Index> originals(rows.begin(), rows.end());
        for (Index& row : originals) row %= images_->rows();
        gathered(*images_, originals).visit_numbers([&](auto images) {
            parallel_for(std::ssize(rows), [&](Index i) {
                affine_resample(&images(i, 0), image_shape_, Random(seed_, "warp", 0, rows[i]),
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

Rows random_affine(const Rows& images, const Shape& image_shape, Index variants, Index seed) {
    return std::make_shared<AugmentedRows>(images, image_shape, variants, seed);
}

}  // namespace latent
