// The responsibilities of a tile of rows. Vectors run across rows, so no width wastes lanes.
// Differences are taken before squaring, as the expanded form cancels for distant values.
#if defined(LATENT_GMM_RESPONSIBILITIES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef LATENT_GMM_RESPONSIBILITIES_INL
#undef LATENT_GMM_RESPONSIBILITIES_INL
#else
#define LATENT_GMM_RESPONSIBILITIES_INL
#endif

#include <limits>
#include <memory>

#include "gmm/kernel/categories-inl.hpp"
#include "gmm/kernel/conditionals-inl.hpp"
#include "gmm/kernel/density.hpp"
#include "math/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace latent::gmm::HWY_NAMESPACE {

using namespace simd::HWY_NAMESPACE;

/// Vectors of rows that go through the E-step together, to hide the latency of their sums.
constexpr Index group = 4;
template <class T>
constexpr Index group_rows = group* lanes<T>;
template <class T>
using Group = std::array<Vector<T>, group>;

/// The results for up to `height` rows, and scratch space to compute them.
template <class T>
struct Tile {
    static Tile& for_this_thread(const Density<T>& density) {
        thread_local Tile tile;
        const Index width = density.dimensions();
        // As many rows as stay in the nearest caches while every component passes over them.
        tile.height = width > 1024 ? 64 : width > 32 && width <= 80 ? 128 : 256;
        // Its conditional covariances take room too.
        const bool incomplete = !density.strips.empty();
        if (incomplete && density.has_matrices && width > 32) tile.height = 64;
        const Index padded = round_up(width, lanes<T>);
        tile.columns.reshape(tile.height / group_rows<T>, padded * group_rows<T>);
        tile.centred.reshape(group_rows<T>, width);
        tile.responsibilities.reshape(density.components() + (density.noise ? 1 : 0),
                                      tile.height + lanes<T>);
        tile.levels.reshape(tile.height, density.categories.columns + lanes<T>);
        tile.entropies.resize(tile.height);
        tile.log_likelihoods.resize(tile.height);
        tile.conditionals.reset();
        if (incomplete)
            tile.conditionals =
                std::make_unique<Conditionals<T>>(density, group_rows<T>, tile.columns.columns());
        return tile;
    }

    std::span<int> levels_of(Index row) {
        return levels.row(row).first(levels.columns() - lanes<T>);
    }

    Index height = 0;
    Index count = 0;             // rows in use
    Matrix<T> columns;           // for each group of rows, their transpose [D × group_rows]
    Matrix<T> centred;           // rows minus one component's centre
    Matrix<T> responsibilities;  // [K × height], and a row for any noise
    Matrix<int> levels;          // each row's, from find_levels(); and padding
    Buffer<T> log_likelihoods;
    Buffer<T> entropies;
    std::unique_ptr<Conditionals<T>> conditionals;  // if values may be missing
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

/// One component's parameters. Passed by value, so that stores cannot force them to be reloaded.
template <class T>
struct Component {
    Component(const Density<T>& density, Index k)
        : width(density.dimensions()),
          centre(&density.centres(k, 0)),
          offset(&density.offsets(k, 0)),
          whitening(&density.whitening(k, 0)) {}

    Index width;
    const T* centre;
    const T* offset;
    const T* whitening;
};

/// ‖W·(x − centre) + offset‖² for a group of rows and a diagonal W.
template <class T>
HWY_INLINE Group<T> diagonal_distances(const Component<T> component, const T* columns) {
    Group<T> total;
    total.fill(splat(T{0}));
    for (Index d = 0; d < component.width; ++d) {
        const auto centre = splat(component.centre[d]);
        const auto factor = splat(component.whitening[d]);
        const auto offset = splat(component.offset[d]);
#pragma GCC unroll 4
        for (Index v = 0; v < group; ++v) {
            const auto x = load(columns + d * group_rows<T> + v * lanes<T>);
            const auto y = hn::MulAdd(x - centre, factor, offset);
            total[v] = hn::MulAdd(y, y, total[v]);
        }
    }
    return total;
}

/// W·(x − centre) for a group of rows.
template <class T>
HWY_INLINE Group<T> linear_distances(const Component<T> component, const T* columns) {
    Group<T> total;
    total.fill(splat(T{0}));
    for (Index d = 0; d < component.width; ++d) {
        const auto centre = splat(component.centre[d]);
        const auto factor = splat(component.whitening[d]);
#pragma GCC unroll 4
        for (Index v = 0; v < group; ++v) {
            const auto x = load(columns + d * group_rows<T> + v * lanes<T>);
            total[v] = hn::MulAdd(x - centre, factor, total[v]);
        }
    }
    return total;
}

/// Adds the squares from rows [i, i + Rows) of a lower triangular W. Columns before i are centred.
template <class T, Index Rows>
HWY_INLINE void add_squares(const Component<T> component, Index i, const T* columns, T* centred,
                            Group<T>& total) {
    const Index width = component.width;
    const T* factors = component.whitening + i * width;
    std::array<Group<T>, Rows> y;
#pragma GCC unroll 4
    for (Index r = 0; r < Rows; ++r) y[r].fill(splat(component.offset[i + r]));
    const auto add_column = [&](Index j, Index first_row, bool uncentred) HWY_ATTR {
#pragma GCC unroll 4
        for (Index v = 0; v < group; ++v) {
            const Index at = j * group_rows<T> + v * lanes<T>;
            const auto d =
                uncentred ? load(columns + at) - splat(component.centre[j]) : load(centred + at);
            if (uncentred) store(d, centred + at);
#pragma GCC unroll 4
            for (Index r = first_row; r < Rows; ++r)
                y[r][v] = hn::MulAdd(splat(factors[r * width + j]), d, y[r][v]);
        }
    };
    for (Index j = 0; j < i; ++j) add_column(j, 0, false);
#pragma GCC unroll 4
    for (Index r = 0; r < Rows; ++r) add_column(i + r, r, true);
#pragma GCC unroll 16
    for (Index n = 0; n < Rows * group; ++n) {
        const auto value = y[n / group][n % group];
        total[n % group] = hn::MulAdd(value, value, total[n % group]);
    }
}

/// ‖W·(x − centre) + offset‖² for a lower triangular W, in steps of rows that fill the registers.
template <class T>
HWY_INLINE Group<T> triangular_distances(const Component<T> component, const T* columns,
                                         T* centred) {
    constexpr Index step = LATENT_AVX512 ? 4 : 2;
    const Index odd = component.width % step;
    Group<T> total;
    total.fill(splat(T{0}));
    if (odd & 1) add_squares<T, 1>(component, 0, columns, centred, total);
    if (odd & 2) add_squares<T, 2>(component, odd & 1, columns, centred, total);
    for (Index i = odd; i < component.width; i += step)
        add_squares<T, step>(component, i, columns, centred, total);
    return total;
}

/// Turns the log densities of a group of rows into responsibilities, by log-sum-exp.
template <class T>
HWY_INLINE void normalise(Tile<T>& tile, Index first) {
    const auto values = tile.responsibilities.view().column_range(first, group_rows<T>);
    const auto for_each_part = [](const auto& work) HWY_ATTR {
#pragma GCC unroll 4
        for (Index v = 0; v < group; ++v) work(v, v * lanes<T>);
    };
    Group<T> largest;
    largest.fill(splat(std::numeric_limits<T>::lowest()));
    for (Index k = 0; k < values.rows; ++k)
        for_each_part([&](Index v, Index at)
                          HWY_ATTR { largest[v] = hn::Max(largest[v], load(&values(k, at))); });
    const auto underflow = splat(T{sizeof(T) == 4 ? -40 : -700});  // avoids subnormal numbers
    Group<T> total;
    total.fill(splat(T{0}));
    for (Index k = 0; k < values.rows; ++k) {
        for_each_part([&](Index v, Index at) HWY_ATTR {
            const auto exponent = load(&values(k, at)) - largest[v];
            const auto relative = hn::IfThenElseZero(
                exponent > underflow, exp_of_negative<T>(hn::Max(exponent, underflow)));
            store(relative, &values(k, at));
            total[v] += relative;
        });
    }
    for_each_part([&](Index v, Index at) HWY_ATTR {
        const auto entropy = hn::Log(tag<T>, total[v]);
        store(entropy, &tile.entropies[first + at]);
        store(largest[v] + entropy, &tile.log_likelihoods[first + at]);
        total[v] = splat(T{1}) / total[v];
    });
    for (Index k = 0; k < values.rows; ++k)
        for_each_part([&](Index v, Index at)
                          HWY_ATTR { store(load(&values(k, at)) * total[v], &values(k, at)); });
}

/// Gives each labelled row zero density in every component but its own.  [K×N], [N]
template <class T>
void apply_labels(MatrixView<T> log_densities, std::span<const Index> partial_labels) {
    for (Index i = 0; i < std::ssize(partial_labels); ++i) {
        for (Index k = 0; partial_labels[i] >= 0 && k < log_densities.rows; ++k) {
            if (k != partial_labels[i]) log_densities(k, i) = std::numeric_limits<T>::lowest();
        }
    }
}

/// A distance that is infinite or NaN gives a log density that is very low, but finite.
template <class T>
HWY_INLINE Vector<T> log_density(T constant, Vector<T> distance) {
    const auto largest = splat(std::numeric_limits<T>::max());
    return hn::MulAdd(hn::IfThenElse(distance < largest, distance, largest), splat(T{-0.5}),
                      splat(constant));
}

/// Puts the Gaussians' log densities where the tile's responsibilities will be; for missing values,
/// at their conditional means. `all` can be read up to a whole group and a vector beyond.
template <class T>
HWY_FLATTEN void compute_log_densities(const Density<T>& density, MatrixView<const T> all,
                                       Tile<T>& tile) {
    const auto rows = all.column_range(0, density.dimensions());
    tile.count = rows.rows;
    if (rows.columns == 0) {
        for (Index k = 0; k < density.components(); ++k)
            std::ranges::fill(tile.responsibilities.row(k), density.constants[k]);
        return;
    }
    if (tile.conditionals) tile.conditionals->compute(rows);
    for (Index row = 0; row < rows.rows; row += group_rows<T>) {
        T* columns = &tile.columns(row / group_rows<T>, 0);
        transpose_group<T>({&rows(row, 0), group_rows<T>, rows.columns, rows.stride}, columns);
        for (Index k = 0; k < density.components(); ++k) {
            if (tile.conditionals)
                tile.conditionals->impute(k, row, group_rows<T>, &tile.columns(0, 0));
            const Group<T> distances =
                density.has_matrices
                    ? triangular_distances<T>({density, k}, columns, &tile.centred(0, 0))
                : density.is_linear ? linear_distances<T>({density, k}, columns)
                                    : diagonal_distances<T>({density, k}, columns);
            const T constant = density.constants[k];
            T* out = &tile.responsibilities(k, row);
#pragma GCC unroll 4
            for (Index v = 0; v < group; ++v)
                store(log_density(constant, distances[v]), out + v * lanes<T>);
        }
    }
}

/// Adds the log probabilities of the rows' codes to the tile's log densities.  [N×C]
template <class T>
HWY_INLINE void add_categories(const CategoryTable<T>& table, MatrixView<const T> codes,
                               Tile<T>& tile) {
    const auto out = tile.responsibilities.view();
    for (Index i = 0; i < codes.rows; ++i) find_levels(table, &codes(i, 0), tile.levels_of(i));
    for (Index i = 0; i < codes.rows; ++i) {
        for_each_vector<T>(out.rows, [&](Index k, Index count) HWY_ATTR {
            std::array<T, lanes<T>> logs;
            store(log_probability(table, tile.levels_of(i), k), logs.data());
            for (Index j = 0; j < count; ++j) out(k + j, i) += logs[j];
        });
    }
}

/// After compute_log_densities(): the responsibilities and log-likelihoods. `partial_labels` may be
/// empty.
template <class T>
HWY_FLATTEN void compute_responsibilities(const Density<T>& density, MatrixView<const T> rows,
                                          std::span<const Index> partial_labels, Tile<T>& tile) {
    if (density.noise)
        std::ranges::fill(tile.responsibilities.row(density.components()), *density.noise);
    if (tile.conditionals) tile.conditionals->marginalise(tile.responsibilities);
    if (const Index columns = density.categories.columns; columns > 0)
        add_categories(density.categories, rows.column_range(density.dimensions(), columns), tile);
    apply_labels(tile.responsibilities.view(), partial_labels);
    for (Index at = 0; at < rows.rows; at += group_rows<T>) normalise(tile, at);
}

}  // namespace latent::gmm::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
