#include "nn/patches.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "nn/patches.cpp"
#include <hwy/foreach_target.h>

#include "math/product/epilogue-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace latent::nn::HWY_NAMESPACE {
namespace {

using namespace simd::HWY_NAMESPACE;

/// This thread's buffer for one image with its padding, so that no patch needs a check of bounds.
class PaddedImage {
public:
    explicit PaddedImage(const ImageShape& shape) : shape_(shape), grid_(shape.halved(1)) {
        thread_local Matrix<float> buffer;
        buffer.reshape(2 * grid_.height + 2, (2 * grid_.width + 2) * shape.channels);
        lines_ = buffer;
    }

    void clear() const { std::fill_n(lines_.data, lines_.rows * lines_.stride, 0.F); }

    /// Line `y` of the image itself.
    MatrixView<float> line(Index y) const {
        return {&lines_(y + 1, shape_.channels), 1, shape_.width * shape_.channels};
    }

    /// Calls `work(tag, in the image, in the patch)` for each vector's worth of each patch.
    void for_each_value(auto patches, const auto& work) const {
        // A line of a patch is a multiple of `patch_side` long, so no vector needs a mask.
        if (patch_side * shape_.channels % lanes<float> == 0)
            walk(tag<float>, patches, work);
        else
            walk(hn::CappedTag<float, patch_side>(), patches, work);
    }

private:
    // Column by column: a load that partly overlaps a recent store would have to wait for it.
    HWY_INLINE void walk(auto vector, auto patches, const auto& work) const {
        const MatrixView<float> lines = lines_;
        const Index channels = shape_.channels;
        const Index run = patch_side * channels;
        const auto step = static_cast<Index>(hn::Lanes(vector));
        const ImageShape grid = grid_;
        for (Index x = 0; x < grid.width; ++x) {
            for (Index y = 0; y < grid.height; ++y) {
                float* corner = &lines(2 * y, 2 * x * channels);
                auto* patch = &patches(y * grid.width + x, 0);
                for (Index j = 0; j < run; j += step) {
                    for (Index i = 0; i < patch_side; ++i)
                        work(vector, corner + i * lines.stride + j, patch + i * run + j);
                }
            }
        }
    }

    ImageShape shape_;
    ImageShape grid_;
    MatrixView<float> lines_;
};

void unfold_kernel(MatrixView<const float> images, const ImageShape& shape,
                   MatrixView<float> patches) {
    const PaddedImage padded(shape);
    const Index count = patches.rows / images.rows;
    const Index length = shape.width * shape.channels;
    padded.clear();
    for (Index i = 0; i < images.rows; ++i) {
        for (Index y = 0; y < shape.height; ++y)
            store_with_epilogue({&images(i, y * length), 1, length}, padded.line(y), false, {});
        padded.for_each_value(patches.row_range(i * count, count),
                              [](auto vector, const float* pixel, float* patch) HWY_ATTR {
                                  hn::StoreU(hn::LoadU(vector, pixel), vector, patch);
                              });
    }
}

void fold_kernel(MatrixView<const float> patches, const ImageShape& shape, MatrixView<float> images,
                 const Epilogue& epilogue) {
    const PaddedImage padded(shape);
    const Index count = patches.rows / images.rows;
    const Index length = shape.width * shape.channels;
    for (Index i = 0; i < images.rows; ++i) {
        padded.clear();
        padded.for_each_value(patches.row_range(i * count, count), [](auto vector, float* pixel,
                                                                      const float* patch) HWY_ATTR {
            const auto sum = hn::LoadU(vector, pixel) + hn::LoadU(vector, patch);
            hn::StoreU(sum, vector, pixel);
        });
        for (Index y = 0; y < shape.height; ++y)
            store_with_epilogue(padded.line(y), {&images(i, y * length), 1, length}, false,
                                offset_by(epilogue, i, y * length));
    }
}

}  // namespace
}  // namespace latent::nn::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace latent::nn {

HWY_EXPORT(unfold_kernel);
HWY_EXPORT(fold_kernel);

void unfold(MatrixView<const float> images, const ImageShape& shape, MatrixView<float> patches) {
    assert(images.columns == shape.values());
    assert(patches.rows == images.rows * shape.halved(1).pixels());
    HWY_DYNAMIC_DISPATCH(unfold_kernel)(images, shape, patches);
}

void fold(MatrixView<const float> patches, const ImageShape& shape, MatrixView<float> images,
          const Epilogue& epilogue) {
    assert(images.columns == shape.values());
    assert(patches.rows == images.rows * shape.halved(1).pixels());
    HWY_DYNAMIC_DISPATCH(fold_kernel)(patches, shape, images, epilogue);
}

}  // namespace latent::nn
#endif
