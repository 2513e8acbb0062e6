// One component's sufficient statistics over all rows of a tile. Vectors run across rows, which is
// faster if a table is narrower than a vector and most responsibilities are above the cutoff. For
// matrices, with e = √r·d, they are Σ √r·e and Σ e·eᵀ.
#if defined(LATENT_GMM_DENSE_STATS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef LATENT_GMM_DENSE_STATS_INL
#undef LATENT_GMM_DENSE_STATS_INL
#else
#define LATENT_GMM_DENSE_STATS_INL
#endif

#include "gmm/kernel/responsibilities-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace latent::gmm::HWY_NAMESPACE {

/// The side of a square of sums that the registers hold.
constexpr Index side = LATENT_AVX512 ? 4 : 3;

/// The square of `out` that starts at (row, column).  [D × rows] → [D×D]
template <class T, bool OnDiagonal>
HWY_INLINE void add_square(const MatrixView<T> scaled, Index row, Index column,
                           const MatrixView<double> out) {
    std::array<Vector<T>, side * side> sums;
#pragma GCC unroll 16
    for (auto& sum : sums) sum = splat(T{0});
    for (Index n = 0; n < scaled.columns; n += lanes<T>) {
#pragma GCC unroll 16
        for (Index i = 0; i < side * side; ++i) {
            if (OnDiagonal && i % side > i / side) continue;
            sums[i] = hn::MulAdd(load(&scaled(row + i / side, n)),
                                 load(&scaled(column + i % side, n)), sums[i]);
        }
    }
    const auto totals = sum_each<T>(sums);
    for (Index i = 0; i < std::min(side, out.rows - row); ++i) {
        for (Index j = 0; j < (OnDiagonal ? i + 1 : side); ++j)
            out(row + i, column + j) += totals[i * side + j];
    }
}

/// `factors` holds √r for matrices, else r; and zeros up to a whole group.
template <class T>
HWY_FLATTEN void add_dense_stats(const Density<T>& density, Index k, const Tile<T>& tile,
                                 const T* factors, SufficientStats& stats) {
    const Index width = density.dimensions();
    const bool matrices = density.has_matrices;
    const auto columns = tile.columns.view();
    const Index groups = divide_up(tile.count, group_rows<T>);
    thread_local Matrix<T> buffer;
    buffer.reshape(round_up(width, side), groups * group_rows<T> + lanes<T>);
    const auto scaled = buffer.view().column_range(0, groups * group_rows<T>);
    for (Index d = 0; d < width; ++d) {
        const auto centre = splat(density.centres(k, d));
        std::array<Vector<T>, 2> moments{splat(T{0}), splat(T{0})};
        for (Index g = 0; g < groups; ++g) {
            const T* x = &columns(g, d * group_rows<T>);
            auto sum = splat(T{0});
            auto squares = splat(T{0});
#pragma GCC unroll 4
            for (Index at = 0; at < group_rows<T>; at += lanes<T>) {
                const auto factor = load(factors + g * group_rows<T> + at);
                const auto difference = load(x + at) - centre;
                const auto e = factor * difference;
                if (matrices) {
                    sum = hn::MulAdd(factor, e, sum);
                    store(e, &scaled(d, g * group_rows<T> + at));
                } else {
                    sum += e;
                    squares = hn::MulAdd(e, difference, squares);
                }
            }
            moments[0] += sum;
            moments[1] += squares;
        }
        const auto totals = sum_each<T>(moments);
        stats.sums(k, d) += totals[0];
        if (!matrices) stats.squares(k, d) += totals[1];
    }
    if (!matrices) return;
    const MatrixView<double> out{&stats.squares(k, 0), width, width};
    for (Index row = 0; row < width; row += side) {
        for (Index column = 0; column < row; column += side)
            add_square<T, false>(scaled, row, column, out);
        add_square<T, true>(scaled, row, row, out);
    }
}

}  // namespace latent::gmm::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
