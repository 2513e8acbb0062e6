#include "math/stats/distances.hpp"

#include <array>
#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "math/stats/distances.cpp"
#include <hwy/foreach_target.h>

#include "math/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace latent::HWY_NAMESPACE {
namespace {

using namespace simd::HWY_NAMESPACE;

/// Adds the squares in these dimensions for `Vectors` vectors of points, the last with `count`.
template <Index Vectors>
HWY_INLINE void add_squares(MatrixView<const double> points, const double* centre, Index count,
                            double* out) {
    constexpr Index step = lanes<double>;
    const auto size = [&](Index v) { return v + 1 < Vectors ? step : count; };
    std::array<Vector<double>, Vectors> totals;
    for (Index v = 0; v < Vectors; ++v) totals[v] = load(out + v * step, size(v));
    for (Index d = 0; d < points.rows; ++d) {
#pragma GCC unroll 8
        for (Index v = 0; v < Vectors; ++v) {
            const auto difference = load(&points(d, v * step), size(v)) - splat(centre[d]);
            totals[v] = hn::MulAdd(difference, difference, totals[v]);
        }
    }
    for (Index v = 0; v < Vectors; ++v) store(totals[v], out + v * step, size(v));
}

void distances_kernel(MatrixView<const double> points, std::span<const double> centre,
                      std::span<double> out) {
    constexpr Index vectors = 8;      // hide the latency of their sums
    constexpr Index dimensions = 16;  // as many streams as a processor prefetches
    constexpr Index group = vectors * lanes<double>;
    std::fill_n(out.begin(), points.columns, 0);
    for (Index d = 0; d < points.rows; d += dimensions) {
        const auto part = points.row_range(d, std::min(dimensions, points.rows - d));
        Index i = 0;
        for (; i + group <= points.columns; i += group)
            add_squares<vectors>(part.column_range(i, group), &centre[d], lanes<double>, &out[i]);
        for_each_vector<double>(points.columns - i, [&](Index j, Index count) HWY_ATTR {
            add_squares<1>(part.column_range(i + j, count), &centre[d], count, &out[i + j]);
        });
    }
}

double scaled_distance_kernel(std::span<const double> a, std::span<const double> b,
                              std::span<const double> scales) {
    auto totals = splat(0.0);
    Index d = 0;
    for (; d + lanes<double> <= std::ssize(a); d += lanes<double>) {
        const auto scaled = (load(&a[d]) - load(&b[d])) * load(&scales[d]);
        totals = hn::MulAdd(scaled, scaled, totals);
    }
    auto total = sum<double>(totals);
    for (; d < std::ssize(a); ++d) total += std::pow((a[d] - b[d]) * scales[d], 2);
    return total;
}

}  // namespace
}  // namespace latent::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace latent {

HWY_EXPORT(distances_kernel);
HWY_EXPORT(scaled_distance_kernel);

void squared_distances(MatrixView<const double> points, std::span<const double> centre,
                       std::span<double> out) {
    HWY_DYNAMIC_DISPATCH(distances_kernel)(points, centre, out);
}

double scaled_distance(std::span<const double> a, std::span<const double> b,
                       std::span<const double> scales) {
    return HWY_DYNAMIC_DISPATCH(scaled_distance_kernel)(a, b, scales);
}

}  // namespace latent
#endif
