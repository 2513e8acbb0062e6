// A vector runs across points, so sums over components need no shuffles. Logarithms are to base 2.
#include "density/mixture_sum.hpp"

#include <cassert>
#include <cmath>
#include <numbers>
#include <numeric>

#include "parallel/parallel_for.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "density/mixture_sum.cpp"
#include <hwy/foreach_target.h>

#include "math/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace latent::density::HWY_NAMESPACE {
namespace {

using namespace simd::HWY_NAMESPACE;

constexpr Index tile_size = 64;
constexpr float to_bits = std::numbers::log2e_v<float>;

/// Vectors of points that are scored together, to hide the latency of their sums.
constexpr Index unroll = 4;
constexpr Index block_points = unroll * lanes<float>;
using PointBlock = std::array<Vector<float>, unroll>;

/// A block of components. The log density of one is its constant, plus slope · (z − centre)² for
/// each normal unit and slope · z for each categorical one. The first `normals` units are normal.
struct Tile {
    void fill(const DiagonalGaussians& components, std::span<const float> log_weights,
              Index first) {
        for (Index n = 0; n < tile_size; ++n) {
            const Index row = std::min(first + n, components.mean.rows - 1);
            float total = row < first + n ? -1e30F : log_weights.empty() ? 0 : log_weights[row];
            for (Index j = 0; j < centre.columns(); ++j) {
                const float log_variance = components.log_variance(row, units[j]);
                centre(n, j) = components.mean(row, units[j]);
                slope(n, j) = to_bits * (j < normals ? -std::exp(-log_variance) / 2 : log_variance);
                if (j < normals)
                    total -= (log_variance + std::log(2 * std::numbers::pi_v<float>)) / 2;
            }
            constant[n] = to_bits * total;
        }
    }

    std::span<const Index> units;
    Index normals;
    Matrix<float> centre{tile_size, std::ssize(units)};
    Matrix<float> slope{tile_size, std::ssize(units)};
    std::array<float, tile_size> constant{};
};

/// The log densities of components n and n + 1.  [units × block_points] → [2 × unroll]
HWY_INLINE std::array<PointBlock, 2> score_pair(const Tile& tile, Index n, const float* points) {
    std::array<PointBlock, 2> terms;
    for (Index i = 0; i < 2; ++i) terms[i].fill(splat(tile.constant[n + i]));
    const auto add_unit = [&](Index j, bool normal) HWY_ATTR {
#pragma GCC unroll 8
        for (Index i = 0; i < 2 * unroll; ++i) {
            const auto z = load(points + j * block_points + i % unroll * lanes<float>);
            const auto slope = splat(tile.slope(n + i / unroll, j));
            const auto delta = z - splat(tile.centre(n + i / unroll, j));
            auto& term = terms[i / unroll][i % unroll];
            term = normal ? hn::MulAdd(delta * slope, delta, term) : hn::MulAdd(z, slope, term);
        }
    };
    for (Index j = 0; j < tile.normals; ++j) add_unit(j, true);
    for (Index j = tile.normals; j < tile.centre.columns(); ++j) add_unit(j, false);
    return terms;
}

/// Streaming log-sum-exp: each sum is kept as its largest term, and a total relative to that.
HWY_FLATTEN void add_tile(const Tile& tile, const float* points, float* largest, float* totals) {
    std::array<PointBlock, tile_size> terms;
    PointBlock running_max;
    for (Index v = 0; v < unroll; ++v) running_max[v] = load(largest + v * lanes<float>);
    for (Index n = 0; n < tile_size; n += 2) {
        const auto pair = score_pair(tile, n, points);
#pragma GCC unroll 4
        for (Index v = 0; v < unroll; ++v) {
            running_max[v] = hn::Max(running_max[v], hn::Max(pair[0][v], pair[1][v]));
            terms[n][v] = pair[0][v];
            terms[n + 1][v] = pair[1][v];
        }
    }
    PointBlock added;
    added.fill(splat(0.F));
    for (const PointBlock& term : terms) {
#pragma GCC unroll 4
        for (Index v = 0; v < unroll; ++v) added[v] += exp2(term[v] - running_max[v]);
    }
    for (Index v = 0, at = 0; v < unroll; ++v, at += lanes<float>) {
        store(hn::MulAdd(load(totals + at), exp2(load(largest + at) - running_max[v]), added[v]),
              totals + at);
        store(running_max[v], largest + at);
    }
}

void sum_components(std::span<const Index> units, Index normals, Index first_unit,
                    MatrixView<const float> points, const DiagonalGaussians& components,
                    std::span<const float> log_weights, double* out) {
    const Index padded = round_up(points.rows, block_points);
    Matrix<float> transposed(padded / block_points, std::ssize(units) * block_points);
    for (Index s = 0; s < points.rows; ++s) {
        for (Index j = 0; j < std::ssize(units); ++j)
            transposed(s / block_points, j * block_points + s % block_points) =
                points(s, units[j] - first_unit);
    }
    Buffer<float> largest(padded, -1e29F);
    Buffer<float> totals(padded, 0);
    Tile tile{units, normals};
    for (Index first = 0; first < components.mean.rows; first += tile_size) {
        tile.fill(components, log_weights, first);
        for (Index s = 0; s < padded; s += block_points)
            add_tile(tile, &transposed(s / block_points, 0), &largest[s], &totals[s]);
    }
    const double log_count = log_weights.empty() ? std::log(components.mean.rows) : 0;
    for (Index s = 0; s < points.rows; ++s)
        out[s] = std::numbers::ln2 * largest[s] + std::log(double{totals[s]}) - log_count;
}

}  // namespace
}  // namespace latent::density::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace latent::density {

HWY_EXPORT(sum_components);

std::vector<double> log_mixture(const LatentSpec& spec, IndexRange units,
                                MatrixView<const float> points, const DiagonalGaussians& components,
                                std::span<const float> log_weights) {
    assert(points.columns == units.count);
    std::vector<Index> order(units.count);
    std::iota(order.begin(), order.end(), units.first);
    const auto is_normal = [&](Index j) { return spec.choices[j] == 0; };
    const Index normals =
        std::stable_partition(order.begin(), order.end(), is_normal) - order.begin();
    std::vector<double> result(points.rows);
    parallel_ranges(points.rows, 64, [&](Index first, Index count) {
        HWY_DYNAMIC_DISPATCH(sum_components)
        (order, normals, units.first, points.row_range(first, count), components, log_weights,
         &result[first]);
    });
    return result;
}

}  // namespace latent::density
#endif
