#include "math/stats/distances.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "math/stats/distances.cpp"
#include <hwy/foreach_target.h>

#include "math/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace latent::HWY_NAMESPACE {
namespace {

using namespace simd::HWY_NAMESPACE;

void distances_kernel(MatrixView<const double> points, std::span<const double> centre,
                      std::span<double> out) {
    for_each_vector<double>(points.columns, [&](Index first, Index count) HWY_ATTR {
        auto total = splat(0.0);
        for (Index d = 0; d < points.rows; ++d) {
            const auto difference = load(&points(d, first), count) - splat(centre[d]);
            total = hn::MulAdd(difference, difference, total);
        }
        store(total, &out[first], count);
    });
}

}  // namespace
}  // namespace latent::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace latent {

HWY_EXPORT(distances_kernel);

void squared_distances(MatrixView<const double> points, std::span<const double> centre,
                       std::span<double> out) {
    HWY_DYNAMIC_DISPATCH(distances_kernel)(points, centre, out);
}

}  // namespace latent
#endif
