// The E-step runs with vectors across rows, which wastes no lanes at any width. The sums run with
// vectors across columns, one component at a time, over only those rows that matter to it.
#include "gmm/kernel.hpp"

#include <bit>
#include <cstdint>
#include <limits>
#include <numeric>

#include "math/linear_algebra.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "gmm/kernel.cpp"
#include <hwy/foreach_target.h>

#include "math/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace latent::gmm::HWY_NAMESPACE {
namespace {

using namespace simd::HWY_NAMESPACE;

/// Vectors of rows that go through the E-step together, to hide the latency of their sums.
constexpr Index group = 4;
template <class T>
constexpr Index group_rows = group* lanes<T>;
template <class T>
using Group = std::array<Vector<T>, group>;

/// As many rows as stay in the nearest caches while every component passes over them.
Index tile_height(Index dimensions) {
    if (dimensions > 1024) return 64;
    return dimensions > 32 && dimensions <= 80 ? 128 : 256;
}

/// One thread's working memory, for at most H = tile_height(D) rows.
template <class T>
struct Tile {
    static Tile& for_this_thread(const Density<T>& density) {
        thread_local Tile tile;
        const Index width = density.dimensions();
        const Index height = tile_height(width);
        const Index padded = round_up(width, std::max<Index>(lanes<T>, 4));
        tile.rows.reshape(height + lanes<T>, width);  // a vector may read past the end of a row
        tile.columns.reshape(padded, group * lanes<T>);
        tile.centred.reshape(padded, group * lanes<T>);
        tile.responsibilities.reshape(density.components() + (density.noise ? 1 : 0),
                                      height + lanes<T>);
        tile.doubts.resize(height);
        tile.weights.resize(height);
        tile.log_likelihoods.resize(height);
        tile.members.resize(height);
        tile.differences.reshape(density.has_matrices ? height : 0, padded);
        tile.weighted.reshape(density.has_matrices ? height : 0, padded);
        return tile;
    }

    Matrix<T> rows;              // [H×D]
    Matrix<T> columns;           // [D × group_rows]: one group of rows, transposed
    Matrix<T> centred;           // the same, less one component's centre
    Matrix<T> responsibilities;  // [K×H], and a row for any noise
    Buffer<T> log_likelihoods;   // [H]
    Buffer<T> doubts;            // [H]
    Buffer<T> weights;           // [H]
    std::vector<int> members;    // the rows that matter to one component
    Matrix<T> differences;       // [members × D]: d
    Matrix<T> weighted;          // [members × D]: r·d
};

template <class T>
void transpose_group(const MatrixView<const T> rows, T* out) {
    for (Index row = 0; row < group_rows<T>; row += lanes<T>) {
        for (Index column = 0; column < rows.columns; column += lanes<T>) {
            std::array<Vector<T>, lanes<T>> square;
#pragma GCC unroll 16
            for (Index i = 0; i < lanes<T>; ++i) square[i] = load(&rows(row + i, column));
            transpose<T>(square);
#pragma GCC unroll 16
            for (Index i = 0; i < lanes<T>; ++i)
                store(square[i], out + (column + i) * group_rows<T> + row);
        }
    }
}

/// ‖W·(x − centre) + offset‖² for a group of rows and a diagonal W.
template <class T>
HWY_INLINE Group<T> diagonal_distances(const Density<T>& density, Index k, const T* columns) {
    Group<T> total;
    total.fill(splat(T{0}));
    for (Index d = 0; d < density.dimensions(); ++d) {
        const auto centre = splat(density.centres(k, d));
        const auto factor = splat(density.whitening(k, d));
        const auto offset = splat(density.offsets(k, d));
#pragma GCC unroll 4
        for (Index v = 0; v < group; ++v) {
            const auto x = load(columns + d * group_rows<T> + v * lanes<T>);
            const auto y = hn::MulAdd(x - centre, factor, offset);
            total[v] = hn::MulAdd(y, y, total[v]);
        }
    }
    return total;
}

/// The same for a lower triangular W, two of its rows at a time.
template <class T>
HWY_INLINE Group<T> triangular_distances(const Density<T>& density, Index k, const T* columns,
                                         T* centred) {
    const Index width = density.dimensions();
    const T* centres = &density.centres(k, 0);
    const T* offsets = &density.offsets(k, 0);
    const T* factors = &density.whitening(k, 0);
    Group<T> total;
    total.fill(splat(T{0}));
    for (Index i = 0; i < width; i += 2) {
        Group<T> first;
        Group<T> second;
        first.fill(splat(offsets[i]));
        second.fill(splat(offsets[i + 1]));
        const auto add_column = [&](Index j, bool fresh) HWY_ATTR {
            const auto a = splat(factors[2 * j]);
            const auto b = splat(factors[2 * j + 1]);
#pragma GCC unroll 4
            for (Index v = 0; v < group; ++v) {
                const Index at = j * group_rows<T> + v * lanes<T>;
                const auto d = fresh ? load(columns + at) - splat(centres[j]) : load(centred + at);
                if (fresh) store(d, centred + at);
                first[v] = hn::MulAdd(a, d, first[v]);
                second[v] = hn::MulAdd(b, d, second[v]);
            }
        };
        for (Index j = 0; j < i; ++j) add_column(j, false);
        add_column(i, true);
        if (i + 1 < width) add_column(i + 1, true);
        factors += 2 * (i + 2);
#pragma GCC unroll 4
        for (Index v = 0; v < group; ++v) {
            total[v] = hn::MulAdd(first[v], first[v], hn::MulAdd(second[v], second[v], total[v]));
        }
    }
    return total;
}

/// Turns the log densities of one vector of rows into responsibilities.
template <class T>
HWY_INLINE void normalise(Tile<T>& tile, Index at) {
    const auto values = tile.responsibilities.view().column_range(at, lanes<T>);
    auto most = load(values.data);
    for (Index k = 1; k < values.rows; ++k) most = hn::Max(most, load(&values(k, 0)));
    const auto vanishing = splat(T{sizeof(T) == 4 ? -40 : -700});
    auto total = splat(T{0});
    for (Index k = 0; k < values.rows; ++k) {
        const auto exponent = load(&values(k, 0)) - most;
        const auto counts = exponent > vanishing;
        auto share = splat(T{0});
        if (!hn::AllFalse(tag<T>, counts)) {
            share = hn::IfThenElseZero(counts, hn::Exp(tag<T>, hn::Max(exponent, vanishing)));
        }
        store(share, &values(k, 0));
        total += share;
    }
    const auto inverse = splat(T{1}) / total;
    for (Index k = 0; k < values.rows; ++k) store(load(&values(k, 0)) * inverse, &values(k, 0));
    const auto doubt = hn::Log(tag<T>, total);
    store(doubt, &tile.doubts[at]);
    store(most + doubt, &tile.log_likelihoods[at]);
}

/// Rules out every component but their own for the pinned rows.  [K×N], [N]
template <class T>
void pin(MatrixView<T> log_densities, std::span<const Index> pins) {
    for (Index i = 0; i < std::ssize(pins); ++i) {
        for (Index k = 0; pins[i] >= 0 && k < log_densities.rows; ++k) {
            if (k != pins[i]) log_densities(k, i) = std::numeric_limits<T>::lowest();
        }
    }
}

/// A distance that is infinite or NaN gives a log density that is very low, but finite.
template <class T>
HWY_INLINE Vector<T> log_density(const Density<T>& density, Index k, Vector<T> distance) {
    const auto farthest = splat(std::numeric_limits<T>::max());
    return hn::MulAdd(hn::IfThenElse(distance < farthest, distance, farthest), splat(T{-0.5}),
                      splat(density.constants[k]));
}

/// Puts the tile's log densities where its responsibilities will be.
template <class T>
HWY_INLINE void measure_narrow(const Density<T>& density, Index count, Tile<T>& tile) {
    for (Index row = 0; row < count; row += group_rows<T>) {
        T* columns = &tile.columns(0, 0);
        transpose_group<T>(tile.rows.view().row_range(row, group_rows<T>), columns);
        for (Index k = 0; k < density.components(); ++k) {
            const Group<T> distances =
                density.has_matrices
                    ? triangular_distances(density, k, columns, &tile.centred(0, 0))
                    : diagonal_distances(density, k, columns);
#pragma GCC unroll 4
            for (Index v = 0; v < group; ++v)
                store(log_density(density, k, distances[v]),
                      &tile.responsibilities(k, row + v * lanes<T>));
        }
    }
}

/// The same through BLAS.
template <class T>
void measure_wide(const Density<T>& density, Index count, Tile<T>& tile) {
    const Index width = density.dimensions();
    const auto whitened = tile.differences.view().row_range(0, count).column_range(0, width);
    for (Index k = 0; k < density.components(); ++k) {
        for (Index i = 0; i < count; ++i) {
            for (Index d = 0; d < width; ++d)
                whitened(i, d) = tile.rows(i, d) - density.centres(k, d);
        }
        transform_rows({&density.whitening(k, 0), width, width}, whitened);
        for (Index i = 0; i < count; ++i) {
            auto total = splat(T{0});
            for_each_vector<T>(width, [&](Index d, Index size) HWY_ATTR {
                const auto y = load(&whitened(i, d), size) + load(&density.offsets(k, d), size);
                total = hn::MulAdd(y, y, total);
            });
            tile.responsibilities(k, i) =
                hn::GetLane(log_density(density, k, splat(sum<T>(total))));
        }
    }
}

/// Loads `count` rows into the tile and finds their responsibilities and log-likelihoods.
template <class T>
HWY_FLATTEN void expect(const Density<T>& density, const Array& rows, const Array& pins,
                        Index first, Index count, Tile<T>& tile) {
    rows.read(first, tile.rows.view().row_range(0, count));
    density.wide ? measure_wide(density, count, tile) : measure_narrow(density, count, tile);
    if (density.noise)
        std::ranges::fill(tile.responsibilities.row(density.components()), *density.noise);
    if (pins.size() > 0) pin(tile.responsibilities.view(), pins.as<Index>().subspan(first, count));
    for (Index at = 0; at < count; at += lanes<T>) normalise(tile, at);
}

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

/// The rows whose responsibility is above `negligible`.
template <class T>
HWY_INLINE std::span<const int> find_members(const T* responsibilities, Index count, T negligible,
                                             int* out) {
    std::size_t found = 0;
    for (Index first = 0; first < count; first += 64) {
        std::uint64_t bits = 0;
        for (Index i = 0; i < 64; i += lanes<T>) {
            std::uint64_t part = 0;
            hn::StoreMaskBits(tag<T>, load(responsibilities + first + i) > splat(negligible),
                              reinterpret_cast<std::uint8_t*>(&part));
            bits |= part << i;
        }
        if (count - first < 64) bits &= (std::uint64_t{1} << (count - first)) - 1;
        for (; bits != 0; bits &= bits - 1)
            out[found++] = static_cast<int>(first) + std::countr_zero(bits);
    }
    return {out, found};
}

/// Σ r·d for some vectors of columns; and either Σ r·d², or d and r·d kept for add_products().
template <class T, bool Matrices, Index Vectors>
HWY_INLINE void add_moments(const Density<T>& density, Index k, Index column,
                            std::span<const int> members, Tile<T>& tile, Statistics& statistics) {
    const Index count = density.dimensions() - column;
    const auto rows = tile.rows.view();
    const auto differences = tile.differences.view();
    const auto weighted = tile.weighted.view();
    const T* responsibilities = &tile.responsibilities(k, 0);
    std::array<Vector<T>, Vectors> centre;
    std::array<Vector<T>, Vectors> sums;
    std::array<Vector<T>, Vectors> squares;
#pragma GCC unroll 4
    for (Index v = 0; v < Vectors; ++v) {
        centre[v] = load(&density.centres(k, column + v * lanes<T>), count - v * lanes<T>);
        sums[v] = squares[v] = splat(T{0});
    }
    for (Index n = 0; n < std::ssize(members); ++n) {
        const T* row = &rows(members[n], column);
        const auto r = splat(responsibilities[members[n]]);
#pragma GCC unroll 4
        for (Index v = 0; v < Vectors; ++v) {
            const auto d = load(row + v * lanes<T>) - centre[v];
            const auto rd = r * d;
            sums[v] += rd;
            if constexpr (Matrices) {
                store(d, &differences(n, column + v * lanes<T>));
                store(rd, &weighted(n, column + v * lanes<T>));
            } else {
                squares[v] = hn::MulAdd(rd, d, squares[v]);
            }
        }
    }
#pragma GCC unroll 4
    for (Index v = 0; v < Vectors; ++v) {
        const Index at = v * lanes<T>;
        add_to<T>(&statistics.sums(k, column + at), sums[v], count - at);
        if (!Matrices) add_to<T>(&statistics.squares(k, column + at), squares[v], count - at);
    }
}

/// The same for all columns. Four vectors at a time hide the latency of their sums.
template <class T, bool Matrices>
HWY_INLINE void add_all_moments(const Density<T>& density, Index k, std::span<const int> members,
                                Tile<T>& tile, Statistics& statistics) {
    Index column = 0;
    for (; column + 3 * lanes<T> < density.dimensions(); column += 4 * lanes<T>)
        add_moments<T, Matrices, 4>(density, k, column, members, tile, statistics);
    for (; column < density.dimensions(); column += lanes<T>)
        add_moments<T, Matrices, 1>(density, k, column, members, tile, statistics);
}

/// Σ r·d·dᵀ for `Rows` rows and `Vectors` vectors of columns of the matrix `out`.
template <class T, Index Rows, Index Vectors>
HWY_INLINE void add_products(const Tile<T>& tile, Index members, Index row, Index column,
                             MatrixView<double> out) {
    const auto differences = tile.differences.view();
    const auto weighted = tile.weighted.view();
    std::array<Vector<T>, Rows * Vectors> sums;
#pragma GCC unroll 16
    for (auto& sum : sums) sum = splat(T{0});
    for (Index n = 0; n < members; ++n) {
#pragma GCC unroll 16
        for (Index i = 0; i < Rows * Vectors; ++i) {
            sums[i] = hn::MulAdd(splat(weighted(n, row + i / Vectors)),
                                 load(&differences(n, column + i % Vectors * lanes<T>)), sums[i]);
        }
    }
#pragma GCC unroll 16
    for (Index i = 0; i < Rows * Vectors; ++i) {
        const Index at = column + i % Vectors * lanes<T>;
        if (row + i / Vectors < out.rows)
            add_to<T>(&out(row + i / Vectors, at), sums[i], out.columns - at);
    }
}

/// The same for the lower triangle. Below the diagonal two vectors share each load of r·d.
template <class T>
HWY_INLINE void add_triangle(const Tile<T>& tile, Index members, MatrixView<double> out) {
    for (Index column = 0; column < out.columns; column += 2 * lanes<T>) {
        const Index second = column + lanes<T>;
        const Index end = second < out.columns ? second / 4 * 4 : out.rows;
        Index row = column / 4 * 4;
        for (; end - row > 12; row += 8) add_products<T, 8, 1>(tile, members, row, column, out);
        if (end - row > 8) {
            add_products<T, 12, 1>(tile, members, row, column, out);
        } else if (end - row > 4) {
            add_products<T, 8, 1>(tile, members, row, column, out);
        } else if (row < end) {
            add_products<T, 4, 1>(tile, members, row, column, out);
        }
        for (row = end; LATENT_AVX512 && out.rows - row > 4; row += 8)
            add_products<T, 8, 2>(tile, members, row, column, out);
        for (; row < out.rows; row += 4) add_products<T, 4, 2>(tile, members, row, column, out);
    }
}

template <class T>
HWY_FLATTEN void add_component(const Density<T>& density, Index k, Index count, Tile<T>& tile,
                               Statistics& statistics) {
    T* responsibilities = &tile.responsibilities(k, 0);
    const auto members =
        find_members(responsibilities, count, density.negligible[k], tile.members.data());
    if (members.empty()) return;
    auto support = splat(T{0});
    auto mass = splat(T{0});
    for (Index i = 0; i < count; i += lanes<T>) {
        auto r = load(responsibilities + i);
        r = hn::IfThenElseZero(
            hn::And(hn::FirstN(tag<T>, count - i), r > splat(density.negligible[k])), r);
        support += r;
        r *= load(&tile.weights[i]);
        mass += r;
        store(r, responsibilities + i);
    }
    statistics.support[k] += sum<T>(support);
    statistics.mass[k] += sum<T>(mass);
    statistics.log_likelihood += sum<T>(mass) * density.constant_errors[k];

    if (!density.has_matrices)
        return add_all_moments<T, false>(density, k, members, tile, statistics);
    add_all_moments<T, true>(density, k, members, tile, statistics);
    const Index width = density.dimensions();
    add_triangle(tile, std::ssize(members), {&statistics.squares(k, 0), width, width});
}

/// Σ weight · value over the tile's rows, in float64.
template <class T>
HWY_INLINE double weighted_sum(const T* values, const Tile<T>& tile, Index count) {
    HWY_ALIGN std::array<double, lanes<T>> sums{};
    for_each_vector<T>(count, [&](Index i, Index size) HWY_ATTR {
        add_to<T>(sums.data(), load(values + i, size) * load(&tile.weights[i], size), lanes<T>);
    });
    return std::reduce(sums.begin(), sums.end());
}

template <class T>
void add_all(const Density<T>& density, const Array& rows, const Marks& marks,
             Statistics& statistics) {
    auto& tile = Tile<T>::for_this_thread(density);
    const Index height = tile_height(density.dimensions());
    for (Index first = 0; first < rows.rows(); first += height) {
        const Index count = std::min(height, rows.rows() - first);
        expect(density, rows, marks.pins, first, count, tile);
        if (marks.weights.size() > 0) {
            marks.weights.read(first, MatrixView<T>{tile.weights.data(), count, 1});
        } else {
            std::fill_n(tile.weights.data(), count, T{1});
        }
        statistics.log_likelihood += weighted_sum(tile.log_likelihoods.data(), tile, count);
        statistics.doubt += weighted_sum(tile.doubts.data(), tile, count);
        if (density.noise)
            statistics.noise_mass +=
                weighted_sum(&tile.responsibilities(density.components(), 0), tile, count);
        for (Index k = 0; k < density.components(); ++k)
            add_component(density, k, count, tile, statistics);
    }
}

void add_float32(const Density<float>& density, const Array& rows, const Marks& marks,
                 Statistics& statistics) {
    add_all(density, rows, marks, statistics);
}

void add_float64(const Density<double>& density, const Array& rows, const Marks& marks,
                 Statistics& statistics) {
    add_all(density, rows, marks, statistics);
}

template <class T>
void score_all(const Density<T>& density, const Array& rows, MatrixView<double> responsibilities,
               std::span<double> log_likelihoods) {
    auto& tile = Tile<T>::for_this_thread(density);
    const Index height = tile_height(density.dimensions());
    for (Index first = 0; first < rows.rows(); first += height) {
        const Index count = std::min(height, rows.rows() - first);
        expect(density, rows, {}, first, count, tile);
        for (Index i = 0; i < count; ++i) {
            log_likelihoods[first + i] = tile.log_likelihoods[i];
            for (Index k = 0; k < density.components(); ++k)
                responsibilities(first + i, k) = tile.responsibilities(k, i);
        }
    }
}

void score_float32(const Density<float>& density, const Array& rows,
                   MatrixView<double> responsibilities, std::span<double> log_likelihoods) {
    score_all(density, rows, responsibilities, log_likelihoods);
}

void score_float64(const Density<double>& density, const Array& rows,
                   MatrixView<double> responsibilities, std::span<double> log_likelihoods) {
    score_all(density, rows, responsibilities, log_likelihoods);
}

}  // namespace
}  // namespace latent::gmm::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace latent::gmm {

HWY_EXPORT(add_float32);
HWY_EXPORT(add_float64);
HWY_EXPORT(score_float32);
HWY_EXPORT(score_float64);

void add_rows(const Density<float>& density, const Array& rows, const Marks& marks,
              Statistics& statistics) {
    HWY_DYNAMIC_DISPATCH(add_float32)(density, rows, marks, statistics);
}

void add_rows(const Density<double>& density, const Array& rows, const Marks& marks,
              Statistics& statistics) {
    HWY_DYNAMIC_DISPATCH(add_float64)(density, rows, marks, statistics);
}

void score_rows(const Density<float>& density, const Array& rows,
                MatrixView<double> responsibilities, std::span<double> log_likelihoods) {
    HWY_DYNAMIC_DISPATCH(score_float32)(density, rows, responsibilities, log_likelihoods);
}

void score_rows(const Density<double>& density, const Array& rows,
                MatrixView<double> responsibilities, std::span<double> log_likelihoods) {
    HWY_DYNAMIC_DISPATCH(score_float64)(density, rows, responsibilities, log_likelihoods);
}

}  // namespace latent::gmm
#endif
