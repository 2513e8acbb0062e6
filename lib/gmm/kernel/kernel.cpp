#include "gmm/kernel/kernel.hpp"

#include <bit>
#include <cassert>
#include <cmath>
#include <cstdint>
#include <numeric>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "gmm/kernel/kernel.cpp"
#include <hwy/foreach_target.h>

#include "gmm/kernel/responsibilities-inl.hpp"
#include "gmm/kernel/stats-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace latent::gmm::HWY_NAMESPACE {
namespace {

/// A per-thread buffer for `count` rows, and for what the kernels read beyond them.
template <class T>
MatrixView<T> row_buffer(Index count, Index width) {
    thread_local Matrix<T> buffer;
    buffer.reshape(round_up(count, group_rows<T>) + lanes<T>, width);
    return buffer.view();
}

/// Converts rows into `to`, and fills the last group with zeros.
template <class T>
MatrixView<T> load_rows(const Array& rows, IndexRange part, MatrixView<T> to) {
    rows.read(part.first, to.row_range(0, part.count));
    for (Index i = part.count; i % group_rows<T> != 0; ++i) std::fill_n(&to(i, 0), to.columns, 0);
    return to.row_range(0, part.count);
}

/// Adds tiles to the sufficient statistics. A component's members are the rows whose responsibility
/// is above its cutoff. If a tile has few they are queued, since each update of the float64 sums
/// costs as much as several rows.
template <class T>
class StatsAccumulator {
public:
    static StatsAccumulator& for_this_thread(const Density<T>& density, const Tile<T>& tile) {
        thread_local StatsAccumulator accumulator;
        accumulator.weights_.resize(tile.height);
        accumulator.factors_.resize(tile.height);
        accumulator.members_.reshape(density.components(), batch + tile.height);
        accumulator.queued_.assign(density.components(), 0);
        return accumulator;
    }

    std::span<T> weights() { return weights_; }

    /// The tile's rows start at row `first` of `rows`, whose missing values are overwritten.
    void add(const Density<T>& density, Tile<T>& tile, MatrixView<T> rows, Index first,
             SufficientStats& stats) {
        stats.log_likelihood += weighted_sum(tile.log_likelihoods.data(), tile.count);
        stats.classification_entropy += weighted_sum(tile.entropies.data(), tile.count);
        if (density.noise)
            stats.noise_mass +=
                weighted_sum(&tile.responsibilities(density.components(), 0), tile.count);
        // From this many members on, it is quicker to sum over every row.
        const Index dense_threshold =
            tile.count * density.dimensions() / (density.has_matrices ? 3 : 6) * 2 / lanes<T>;
        for (Index k = 0; k < density.components(); ++k) {
            const Index members = mark_members(density, k, tile);
            if (members == 0) continue;
            add_mass(density, k, tile, stats);
            if (members > dense_threshold) {
                if (tile.conditionals)
                    tile.conditionals->impute(k, 0, tile.count, &tile.columns(0, 0));
                add_dense_stats(density, k, tile, factors_.data(), stats);
                continue;
            }
            enqueue(k, first, tile.count);
            for (Index n = 0; tile.conditionals && n < members; ++n) {
                const Index row = members_(k, n).row;
                tile.conditionals->impute_row(k, row - first, &rows(row, 0));
            }
            // The next component imputes other values.
            if (queued_[k] >= batch || tile.conditionals) flush(density, k, rows, stats);
        }
        if (tile.conditionals) tile.conditionals->accumulate(tile.responsibilities, weights_);
    }

    void flush(const Density<T>& density, Index k, MatrixView<const T> rows,
               SufficientStats& stats) {
        add_sparse_stats<T>(density, k, rows, members_.row(k).first(std::exchange(queued_[k], 0)),
                            stats);
    }

private:
    static constexpr Index batch = 64;

    /// Σ weight · value, in float64.
    double weighted_sum(const T* values, Index count) const {
        HWY_ALIGN std::array<double, lanes<T>> sums{};
        for_each_vector<T>(count, [&](Index i, Index size) HWY_ATTR {
            add_to<T>(sums.data(), load(values + i, size) * load(&weights_[i], size), lanes<T>);
        });
        return std::reduce(sums.begin(), sums.end());
    }

    /// Sets a bit for each member of component `k`, and counts them.
    Index mark_members(const Density<T>& density, Index k, const Tile<T>& tile) {
        const auto cutoff = splat(density.cutoffs[k]);
        Index found = 0;
        for (Index first = 0; first < tile.count; first += 64) {
            std::uint64_t bits = 0;
            for (Index i = 0; i < 64; i += lanes<T>) {
                std::uint64_t part = 0;
                hn::StoreMaskBits(tag<T>, load(&tile.responsibilities(k, first + i)) > cutoff,
                                  reinterpret_cast<std::uint8_t*>(&part));
                bits |= part << i;
            }
            if (tile.count - first < 64) bits &= (std::uint64_t{1} << (tile.count - first)) - 1;
            member_bits_[first / 64] = bits;
            found += static_cast<Index>(hwy::PopCount(bits));
        }
        return found;
    }

    /// Adds the members' mass, and sets each row's factor: √r for matrices, else r.
    void add_mass(const Density<T>& density, Index k, const Tile<T>& tile, SufficientStats& stats) {
        const auto cutoff = splat(density.cutoffs[k]);
        const T* responsibilities = &tile.responsibilities(k, 0);
        const T* weights = weights_.data();
        T* factors = factors_.data();
        const bool matrices = density.has_matrices;
        std::array<Vector<T>, 3> sums{splat(T{0}), splat(T{0}), splat(T{0})};
        for (Index i = 0, count = tile.count; i < round_up(count, group_rows<T>); i += lanes<T>) {
            auto r = load(responsibilities + i);
            r = hn::IfThenElseZero(r > cutoff, r);
            if (count - i < lanes<T>)
                r = hn::IfThenElseZero(hn::FirstN(tag<T>, std::max<Index>(count - i, 0)), r);
            sums[0] += r;
            const auto mass = r * load(weights + i);
            sums[1] += mass;
            sums[2] = hn::MulAdd(mass, r, sums[2]);
            store(matrices ? hn::Sqrt(mass) : mass, factors + i);
        }
        const auto totals = sum_each<T>(sums);
        stats.support[k] += totals[0];
        stats.mass[k] += totals[1];
        stats.own_mass[k] += totals[2];
        stats.log_likelihood += totals[1] * density.constant_errors[k];
    }

    void enqueue(Index k, Index first, Index count) {
        Member<T>* next = &members_(k, queued_[k]);
        for (Index start = 0; start < count; start += 64) {
            for (auto bits = member_bits_[start / 64]; bits != 0; bits &= bits - 1) {
                const Index row = start + std::countr_zero(bits);
                *next++ = {static_cast<int>(first + row), factors_[row]};
            }
        }
        queued_[k] = next - &members_(k, 0);
    }

    Buffer<T> weights_;
    Buffer<T> factors_;
    std::array<std::uint64_t, 4> member_bits_{};
    Matrix<Member<T>> members_;
    std::vector<Index> queued_;
};

template <class T>
void count_levels(Tile<T>& tile, Index components, std::span<const T> weights,
                  LevelCounts<T>& counts) {
    const auto responsibilities = tile.responsibilities.view();
    thread_local Matrix<T> buffer;  // their transpose
    buffer.reshape(tile.count, round_up(components, lanes<T>));
    const auto masses = buffer.view();
    for (Index k = 0; k < masses.columns; ++k) {
        for (Index i = 0; i < masses.rows; ++i)
            masses(i, k) = k < components ? responsibilities(k, i) * weights[i] : 0;
    }
    for (Index i = 0; i < masses.rows; ++i) {
        for (Index k = 0; k < components; k += lanes<T>)
            counts.add(tile.levels_of(i), k, load(&masses(i, k)));
    }
}

template <class T>
void add_all(const Density<T>& density, const Array& rows, const RowSupervision& supervision,
             SufficientStats& stats) {
    auto& tile = Tile<T>::for_this_thread(density);
    auto& accumulator = StatsAccumulator<T>::for_this_thread(density, tile);
    const Index width = density.width();
    constexpr Index buffered_values = 1 << 20;
    const Index chunk_rows =
        std::min(rows.rows(), round_up(divide_up(buffered_values, width), tile.height));
    assert(rows.columns() == width && stats.sums.rows() == density.components());
    const auto buffer = row_buffer<T>(chunk_rows, width);
    const auto gaussian = buffer.column_range(0, density.dimensions());
    LevelCounts<T> counts(density.categories);
    const Array& weights = supervision.sample_weights;
    std::span<const Index> labels;
    if (supervision.partial_labels.size() > 0) labels = supervision.partial_labels.as<Index>();
    std::ranges::fill(accumulator.weights(), 1);
    for (Index start = 0; start < rows.rows(); start += chunk_rows) {
        const Index size = std::min(chunk_rows, rows.rows() - start);
        for (Index at = 0; at < size; at += tile.height) {
            const IndexRange part{start + at, std::min(tile.height, size - at)};
            const auto tile_rows = load_rows(rows, part, buffer.row_range(at, part.count));
            compute_log_densities<T>(density, tile_rows, tile);
            compute_responsibilities<T>(
                density, tile_rows,
                labels.empty() ? labels : labels.subspan(part.first, part.count), tile);
            if (weights.size() > 0)
                weights.read(part.first,
                             MatrixView<T>{accumulator.weights().data(), part.count, 1});
            accumulator.add(density, tile, gaussian, at, stats);
            if (density.categories.columns > 0)
                count_levels<T>(tile, density.components(), accumulator.weights(), counts);
        }
        for (Index k = 0; k < density.components(); ++k)
            accumulator.flush(density, k, gaussian, stats);
    }
    counts.add_to(stats);
    if (tile.conditionals) tile.conditionals->add_to(stats);
}

/// For each of a tile's rows, the first of the components that are most probable.
template <class T>
void find_clusters(const Tile<T>& tile, Index components, std::int32_t* out) {
    for_each_vector<T>(tile.count, [&](Index first, Index count) HWY_ATTR {
        auto largest = splat(T{-1});
        auto best = splat(T{0});
        for (Index k = 0; k < components; ++k) {
            const auto r = load(&tile.responsibilities(k, first));
            best = hn::IfThenElse(r > largest, splat(static_cast<T>(k)), best);
            largest = hn::Max(largest, r);
        }
        std::array<T, lanes<T>> found;
        store(best, found.data());
        std::copy_n(found.begin(), std::min(count, lanes<T>), out + first);
    });
}

template <class T>
void score_all(const Density<T>& density, const Array& rows, const RowScoreViews& out) {
    auto& tile = Tile<T>::for_this_thread(density);
    assert(rows.columns() == density.width());
    const auto buffer = row_buffer<T>(tile.height, density.width());
    for (Index first = 0; first < rows.rows(); first += tile.height) {
        const Index count = std::min(tile.height, rows.rows() - first);
        const auto tile_rows = load_rows(rows, {first, count}, buffer);
        compute_log_densities<T>(density, tile_rows, tile);
        for (Index i = 0; out.distances.data && i < count; ++i) {
            for (Index k = 0; k < density.components(); ++k)
                out.distances(first + i, k) =
                    2 * (density.constants[k] - tile.responsibilities(k, i));
        }
        if (out.log_likelihoods.empty()) continue;
        compute_responsibilities<T>(density, tile_rows, {}, tile);
        std::copy_n(tile.log_likelihoods.begin(), count, &out.log_likelihoods[first]);
        if (!out.clusters.empty()) find_clusters(tile, density.components(), &out.clusters[first]);
        for (Index i = 0; out.responsibilities.data && i < count; ++i) {
            for (Index k = 0; k < density.components(); ++k)
                out.responsibilities(first + i, k) = tile.responsibilities(k, i);
        }
        if (out.imputed.data && tile.conditionals)
            tile.conditionals->average(tile.responsibilities, out.imputed.row_range(first, count));
    }
}

void add_tiles(const AnyDensity& density, const Array& rows, const RowSupervision& supervision,
               SufficientStats& stats) {
    std::visit([&](const auto& typed) { add_all(typed, rows, supervision, stats); }, density);
}

void score_tiles(const AnyDensity& density, const Array& rows, const RowScoreViews& out) {
    std::visit([&](const auto& typed) { score_all(typed, rows, out); }, density);
}

}  // namespace
}  // namespace latent::gmm::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace latent::gmm {

HWY_EXPORT(add_tiles);
HWY_EXPORT(score_tiles);

void add_rows(const AnyDensity& density, const Array& rows, const RowSupervision& supervision,
              SufficientStats& stats) {
    HWY_DYNAMIC_DISPATCH(add_tiles)(density, rows, supervision, stats);
}

void score_rows(const AnyDensity& density, const Array& rows, const RowScoreViews& out) {
    HWY_DYNAMIC_DISPATCH(score_tiles)(density, rows, out);
}

}  // namespace latent::gmm
#endif
