// One component's sufficient statistics; for matrices, with e = √r·d, Σ √r·e and Σ e·eᵀ. Sparse
// sums go over a list of members, with vectors across columns. Dense ones go over a whole tile,
// with vectors across rows: faster if a table is narrower than a vector and most rows are members.
// Its one source includes it once for each instruction set, so it needs no guard.

#include "gmm/kernel/responsibilities-inl.hpp"
#include "gmm/kernel/sufficient_statistics.hpp"

HWY_BEFORE_NAMESPACE();
namespace latent::gmm::HWY_NAMESPACE {

template <class T>
struct Member {
    int row;
    T factor;  ///< √r for matrices, else r
};

/// Adds the first `count` lanes to float64 sums.
template <class T>
HWY_INLINE void add_to(double* sums, Vector<T> values, Index count) {
    HWY_ALIGN std::array<T, lanes<T>> spilled;
    store(values, spilled.data());
    for_each_vector<double>(std::min(count, lanes<T>), [&](Index j, Index size) HWY_ATTR {
        if constexpr (sizeof(T) == 4) {
            const hn::Rebind<float, hn::ScalableTag<double>> narrow;
            store(load(sums + j, size) + hn::PromoteTo(tag<double>, hn::Load(narrow, &spilled[j])),
                  sums + j, size);
        } else {
            store(load(sums + j, size) + values, sums + j, size);
        }
    });
}

/// Σ r·d for some vectors of columns; and either Σ r·d², or e kept in `scaled` for add_products().
template <class T, bool Matrices, Index Vectors>
HWY_INLINE void add_moments(const Density<T>& density, Index k, Index column,
                            const MatrixView<const T> rows, std::span<const Member<T>> members,
                            const MatrixView<T> scaled, SufficientStats& stats) {
    const Index count = density.dimensions() - column;
    std::array<Vector<T>, Vectors> centre;
    std::array<Vector<T>, Vectors> sums;
    std::array<Vector<T>, Vectors> squares;
#pragma GCC unroll 4
    for (Index v = 0; v < Vectors; ++v) {
        centre[v] = load(&density.centres(k, column + v * lanes<T>), count - v * lanes<T>);
        sums[v] = squares[v] = splat(T{0});
    }
    for (Index n = 0; n < std::ssize(members); ++n) {
        const T* row = &rows(members[n].row, column);
        const auto factor = splat(members[n].factor);
#pragma GCC unroll 4
        for (Index v = 0; v < Vectors; ++v) {
            const auto d = load(row + v * lanes<T>) - centre[v];
            const auto e = factor * d;
            if constexpr (Matrices) {
                sums[v] = hn::MulAdd(factor, e, sums[v]);
                store(e, &scaled(n, column + v * lanes<T>));
            } else {
                sums[v] += e;
                squares[v] = hn::MulAdd(e, d, squares[v]);
            }
        }
    }
#pragma GCC unroll 4
    for (Index v = 0; v < Vectors; ++v) {
        const Index at = v * lanes<T>;
        add_to<T>(&stats.sums(k, column + at), sums[v], count - at);
        if (!Matrices) add_to<T>(&stats.squares(k, column + at), squares[v], count - at);
    }
}

/// The same for all columns. Four vectors at a time hide the latency of their sums.
template <class T, bool Matrices>
HWY_INLINE void add_all_moments(const Density<T>& density, Index k, MatrixView<const T> rows,
                                std::span<const Member<T>> members, MatrixView<T> scaled,
                                SufficientStats& stats) {
    Index column = 0;
    for (; column + 3 * lanes<T> < rows.columns; column += 4 * lanes<T>)
        add_moments<T, Matrices, 4>(density, k, column, rows, members, scaled, stats);
    for (; column + lanes<T> < rows.columns; column += 2 * lanes<T>)
        add_moments<T, Matrices, 2>(density, k, column, rows, members, scaled, stats);
    if (column < rows.columns)
        add_moments<T, Matrices, 1>(density, k, column, rows, members, scaled, stats);
}

/// Σ e·eᵀ for `Rows` rows and `Vectors` vectors of columns of the matrix `out`.
template <class T, Index Rows, Index Vectors>
HWY_INLINE void add_products(const MatrixView<T> scaled, Index row, Index column,
                             MatrixView<double> out) {
    std::array<Vector<T>, Rows * Vectors> sums;
#pragma GCC unroll 16
    for (auto& sum : sums) sum = splat(T{0});
    for (Index n = 0; n < scaled.rows; ++n) {
#pragma GCC unroll 16
        for (Index i = 0; i < Rows * Vectors; ++i) {
            sums[i] = hn::MulAdd(splat(scaled(n, row + i / Vectors)),
                                 load(&scaled(n, column + i % Vectors * lanes<T>)), sums[i]);
        }
    }
#pragma GCC unroll 16
    for (Index i = 0; i < Rows * Vectors; ++i) {
        const Index at = column + i % Vectors * lanes<T>;
        if (row + i / Vectors < out.rows)
            add_to<T>(&out(row + i / Vectors, at), sums[i], out.columns - at);
    }
}

/// The same for the lower triangle. Below the diagonal two vectors share each load of a row.
template <class T>
HWY_INLINE void add_triangle(MatrixView<T> scaled, MatrixView<double> out) {
    for (Index column = 0; column < out.columns; column += 2 * lanes<T>) {
        const Index second = column + lanes<T>;
        const Index end = second < out.columns ? second / 4 * 4 : out.rows;
        Index row = column / 4 * 4;
        for (; end - row > 12; row += 8) add_products<T, 8, 1>(scaled, row, column, out);
        if (end - row > 8) {
            add_products<T, 12, 1>(scaled, row, column, out);
        } else if (end - row > 4) {
            add_products<T, 8, 1>(scaled, row, column, out);
        } else if (row < end) {
            add_products<T, 4, 1>(scaled, row, column, out);
        }
        for (row = end; LATENT_AVX512 && out.rows - row > 4; row += 8)
            add_products<T, 8, 2>(scaled, row, column, out);
        for (; row < out.rows; row += 4) add_products<T, 4, 2>(scaled, row, column, out);
    }
}

/// `rows` can be read a vector beyond their end.
template <class T>
HWY_FLATTEN void add_sparse_stats(const Density<T>& density, Index k, MatrixView<const T> rows,
                                  std::span<const Member<T>> members, SufficientStats& stats) {
    if (members.empty()) return;
    if (!density.has_matrices)
        return add_all_moments<T, false>(density, k, rows, members, {}, stats);
    thread_local Matrix<T> scaled;
    scaled.reshape(std::ssize(members), round_up(rows.columns, std::max<Index>(lanes<T>, 4)));
    add_all_moments<T, true>(density, k, rows, members, scaled, stats);
    add_triangle<T>(scaled, {&stats.squares(k, 0), rows.columns, rows.columns});
}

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
