// A vector runs across points, so sums over components need no shuffles. Logarithms are to base 2.
#include "density/mixture_sum.hpp"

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

/// Vectors of points that meet a component together, to hide the latency of their sums.
constexpr Index group = 4;
constexpr Index group_size = group * lanes<float>;
using Group = std::array<Vector<float>, group>;

/// Some components. The log density of one is its level, plus slope · (z − centre)² for each normal
/// unit and slope · z for each choice. The first `normals` of the units are normal.
struct Tile {
    Tile(std::span<const Index> ordered_units, Index normal_count)
        : units(ordered_units),
          normals(normal_count),
          centre(tile_size, std::ssize(units)),
          slope(tile_size, std::ssize(units)) {}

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
            level[n] = to_bits * total;
        }
    }

    std::span<const Index> units;
    Index normals;
    Matrix<float> centre;
    Matrix<float> slope;
    std::array<float, tile_size> level{};
};

/// The log densities of components n and n + 1.  [units × group_size] → [2 × group]
HWY_INLINE std::array<Group, 2> score_pair(const Tile& tile, Index n, const float* points) {
    std::array<Group, 2> terms;
    for (Index i = 0; i < 2; ++i) terms[i].fill(splat(tile.level[n + i]));
    const auto add_unit = [&](Index j, bool normal) HWY_ATTR {
#pragma GCC unroll 8
        for (Index i = 0; i < 2 * group; ++i) {
            const auto z = load(points + j * group_size + i % group * lanes<float>);
            const auto slope = splat(tile.slope(n + i / group, j));
            const auto apart = z - splat(tile.centre(n + i / group, j));
            auto& term = terms[i / group][i % group];
            term = normal ? hn::MulAdd(apart * slope, apart, term) : hn::MulAdd(z, slope, term);
        }
    };
    for (Index j = 0; j < tile.normals; ++j) add_unit(j, true);
    for (Index j = tile.normals; j < tile.centre.columns(); ++j) add_unit(j, false);
    return terms;
}

/// Adds a tile to sums that are kept as their largest term, and a total in units of that.
HWY_FLATTEN void add_tile(const Tile& tile, const float* points, float* largest, float* totals) {
    std::array<Group, tile_size> terms;
    Group most;
    for (Index v = 0; v < group; ++v) most[v] = load(largest + v * lanes<float>);
    for (Index n = 0; n < tile_size; n += 2) {
        const auto pair = score_pair(tile, n, points);
#pragma GCC unroll 4
        for (Index v = 0; v < group; ++v) {
            most[v] = hn::Max(most[v], hn::Max(pair[0][v], pair[1][v]));
            terms[n][v] = pair[0][v];
            terms[n + 1][v] = pair[1][v];
        }
    }
    Group added;
    added.fill(splat(0.F));
    for (const Group& term : terms) {
#pragma GCC unroll 4
        for (Index v = 0; v < group; ++v) added[v] += exp2(term[v] - most[v]);
    }
    for (Index v = 0, at = 0; v < group; ++v, at += lanes<float>) {
        store(hn::MulAdd(load(totals + at), exp2(load(largest + at) - most[v]), added[v]),
              totals + at);
        store(most[v], largest + at);
    }
}

void sum_components(std::span<const Index> units, Index normals, Index first_unit,
                    MatrixView<const float> points, const DiagonalGaussians& components,
                    std::span<const float> log_weights, double* out) {
    const Index padded = round_up(points.rows, group_size);
    Matrix<float> turned(padded / group_size, std::ssize(units) * group_size);
    for (Index s = 0; s < points.rows; ++s) {
        for (Index j = 0; j < std::ssize(units); ++j)
            turned(s / group_size, j * group_size + s % group_size) =
                points(s, units[j] - first_unit);
    }
    Buffer<float> largest(padded, -1e29F);
    Buffer<float> totals(padded, 0);
    Tile tile(units, normals);
    for (Index first = 0; first < components.mean.rows; first += tile_size) {
        tile.fill(components, log_weights, first);
        for (Index s = 0; s < padded; s += group_size)
            add_tile(tile, &turned(s / group_size, 0), &largest[s], &totals[s]);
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

std::vector<double> log_mixture(const LatentSpec& latent_spec, IndexRange units,
                                MatrixView<const float> points, const DiagonalGaussians& components,
                                std::span<const float> log_weights) {
    std::vector<Index> order(units.count);
    std::iota(order.begin(), order.end(), units.first);
    const auto is_normal = [&](Index j) { return latent_spec.choices[j] == 0; };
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
