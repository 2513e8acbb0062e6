// A vector runs across points, so sums over components need no shuffles. Logarithms are to base 2.
#include "density/marginals.hpp"

#include <cmath>
#include <numbers>

#include "base/threads.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "density/marginals.cpp"
#include <hwy/foreach_target.h>

#include "math/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace latent::density::HWY_NAMESPACE {
namespace {

using namespace simd::HWY_NAMESPACE;
using Floats = Vector<float>;

constexpr Index tile_size = 96;
constexpr float to_bits = std::numbers::log2e_v<float>;
using Column = std::array<Floats, tile_size>;

/// Some components: a normal unit's log density is level − ((z − centre) · slope)², and that of a
/// choice is its level. Components beyond the last have no weight.
struct ComponentTile {
    explicit ComponentTile(Index units)
        : centre(units, tile_size), slope(units, tile_size), level(units, tile_size) {}

    void fill(const Layout& layout, const DiagonalGaussians& components,
              std::span<const float> log_weights, Index first) {
        for (Index n = 0; n < tile_size; ++n) {
            const Index row = std::min(first + n, components.mean.rows - 1);
            weight[n] = row < first + n       ? -1e30F
                        : log_weights.empty() ? 0
                                              : to_bits * log_weights[row];
            share[n] = std::exp2(weight[n]);
            for (Index j = 0; j < layout.units(); ++j) {
                const float log_variance = components.log_variance(row, j);
                centre(j, n) = components.mean(row, j);
                slope(j, n) = std::sqrt(to_bits / 2) * std::exp(-log_variance / 2);
                level(j, n) =
                    to_bits * (layout.choices[j] > 0
                                   ? log_variance
                                   : -(log_variance + std::log(2 * std::numbers::pi_v<float>)) / 2);
            }
        }
    }

    Matrix<float> centre;
    Matrix<float> slope;
    Matrix<float> level;
    std::array<float, tile_size> weight{};  ///< its logarithm
    std::array<float, tile_size> share{};
};

/// Adds Σ 2^terms to a total that is kept as its largest term, then its sum in units of that.
HWY_INLINE void add_powers(const Column& terms, float* total) {
    std::array<Floats, 4> parts;
    parts.fill(load(total));
    for (Index n = 0; n < tile_size; n += 4) {
        for (Index i = 0; i < 4; ++i) parts[i] = hn::Max(parts[i], terms[n + i]);
    }
    const auto most = hn::Max(hn::Max(parts[0], parts[1]), hn::Max(parts[2], parts[3]));
    auto added = splat(0.F);
    for (Index n = 0; n < tile_size; n += 4) {
        for (Index i = 0; i < 4; ++i) parts[i] = exp2(terms[n + i] - most);
        added += (parts[0] + parts[1]) + (parts[2] + parts[3]);
    }
    const auto earlier = load(total + lanes<float>) * exp2(load(total) - most);
    store(earlier + added, total + lanes<float>);
    store(most, total);
}

/// Adds a normal unit's log densities to `sum`, and its densities to `total`. Nearly all time goes
/// here, so these are first summed as they are; only if too little is left is the largest sought.
HWY_INLINE void add_normal(const ComponentTile& tile, Index j, Floats z, Column& sum,
                           float* total) {
    const float* const centre = &tile.centre(j, 0);
    const float* const slope = &tile.slope(j, 0);
    const float* const level = &tile.level(j, 0);

    Column own;
    for (Index n = 0; n < tile_size; ++n) {
        const auto apart = (z - splat(centre[n])) * splat(slope[n]);
        sum[n] += own[n] = hn::NegMulAdd(apart, apart, splat(level[n]));
    }
    auto plain = splat(0.F);
    for (Index n = 0; n < tile_size; n += 2)
        plain += hn::MulAdd(exp2(own[n]), splat(tile.share[n]),
                            exp2(own[n + 1]) * splat(tile.share[n + 1]));
    const auto most = hn::Max(load(total), splat(0.F));
    const auto merged =
        load(total + lanes<float>) * exp2(load(total) - most) + plain * exp2(hn::Neg(most));
    if (hn::AllTrue(tag<float>, merged > splat(0x1p-80F))) {
        store(merged, total + lanes<float>);
        return store(most, total);
    }
    for (Index n = 0; n < tile_size; ++n) own[n] += splat(tile.weight[n]);
    add_powers(own, total);
}

HWY_INLINE void add_choice(const ComponentTile& tile, const Layout::Variable& variable,
                           MatrixView<const float> points, Column& sum, float* total) {
    Column own;
    for (Index n = 0; n < tile_size; ++n) {
        auto chosen = splat(0.F);
        for (Index j = variable.first; j < variable.first + variable.choices; ++j)
            chosen += load(&points(j, 0)) * splat(tile.level(j, n));
        sum[n] += chosen;
        own[n] = chosen + splat(tile.weight[n]);
    }
    add_powers(own, total);
}

/// `points` is [J × lanes]. The rows of `totals` are the variables, the groups, and the joint.
void add_tile(const Layout& layout, const ComponentTile& tile, MatrixView<const float> points,
              MatrixView<float> totals) {
    const Index variables = std::ssize(layout.variables);
    Column group;
    Column joint;
    for (Index n = 0; n < tile_size; ++n) joint[n] = splat(tile.weight[n]);
    for (Index v = 0, g = 0; v < variables; ++g) {
        const Layout::Variable& first = layout.variables[v];
        if (first.choices > 0) {
            add_choice(tile, first, points, joint, &totals(v++, 0));
        } else if (!layout.is_compound(g)) {
            add_normal(tile, first.first, load(&points(first.first, 0)), joint, &totals(v++, 0));
        } else {
            group.fill(splat(0.F));
            for (Index j = first.first; j < first.first + layout.groups[g].size; ++j)
                add_normal(tile, j, load(&points(j, 0)), group, &totals(v++, 0));
            for (Index n = 0; n < tile_size; ++n) {
                joint[n] += group[n];
                group[n] += splat(tile.weight[n]);
            }
            add_powers(group, &totals(variables + g, 0));
        }
    }
    add_powers(joint, &totals(totals.rows - 1, 0));
}

void sum_components(const Layout& layout, MatrixView<const float> points,
                    const DiagonalGaussians& components, std::span<const float> log_weights,
                    Marginals& result, Index first_point) {
    constexpr Index width = lanes<float>;
    const Index vectors = divide_up(points.rows, width);
    const Index units = layout.units();
    const Index variables = std::ssize(layout.variables);
    const Index slots = variables + std::ssize(layout.groups) + 1;
    Matrix<float> turned(vectors * units, width);
    for (Index s = 0; s < points.rows; ++s) {
        for (Index j = 0; j < units; ++j) turned(s / width * units + j, s % width) = points(s, j);
    }
    Matrix<float> totals(vectors * slots, 2 * width);
    fill(totals.view().column_range(0, width), -1e29F);

    ComponentTile tile(units);
    for (Index first = 0; first < components.mean.rows; first += tile_size) {
        tile.fill(layout, components, log_weights, first);
        for (Index i = 0; i < vectors; ++i)
            add_tile(layout, tile, turned.view().row_range(i * units, units),
                     totals.view().row_range(i * slots, slots));
    }

    const double log_count = log_weights.empty() ? std::log(components.mean.rows) : 0;
    for (Index s = 0; s < points.rows; ++s) {
        const auto total = [&](Index slot) {
            const float* const parts = &totals(s / width * slots + slot, s % width);
            return std::numbers::ln2 * parts[0] + std::log(static_cast<double>(parts[width])) -
                   log_count;
        };
        result.joint[first_point + s] = total(slots - 1);
        for (Index v = 0; v < variables; ++v) {
            const Index g = layout.variables[v].group;
            result.variables(first_point + s, v) = total(v);
            result.groups(first_point + s, g) = total(layout.is_compound(g) ? variables + g : v);
        }
    }
}

}  // namespace
}  // namespace latent::density::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace latent::density {

HWY_EXPORT(sum_components);

Marginals log_marginals(const Layout& layout, MatrixView<const float> points,
                        const DiagonalGaussians& components, std::span<const float> log_weights) {
    Marginals result{std::vector<double>(points.rows),
                     {points.rows, std::ssize(layout.groups)},
                     {points.rows, std::ssize(layout.variables)}};
    parallel_ranges(points.rows, 16, [&](Index first, Index count) {
        HWY_DYNAMIC_DISPATCH(sum_components)
        (layout, points.row_range(first, count), components, log_weights, result, first);
    });
    return result;
}

}  // namespace latent::density
#endif
