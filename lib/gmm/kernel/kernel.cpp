#include "gmm/kernel/kernel.hpp"

#include <bit>
#include <cmath>
#include <cstdint>
#include <numeric>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "gmm/kernel/kernel.cpp"
#include <hwy/foreach_target.h>

#include "gmm/kernel/expectation-inl.hpp"
#include "gmm/kernel/member_sums-inl.hpp"
#include "gmm/kernel/tile_sums-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace latent::gmm::HWY_NAMESPACE {
namespace {

/// Room for some rows, and for what the kernels read beyond them.
template <class T>
MatrixView<T> room_for_rows(Index count, Index width) {
    thread_local Matrix<T> room;
    room.reshape(round_up(count, group_rows<T>) + lanes<T>, width);
    return room.view();
}

/// Converts rows into `to`. Whatever else is read with them is a copy of the last, and so harmless.
template <class T>
MatrixView<T> fetch(const Array& rows, IndexRange part, MatrixView<T> to) {
    rows.read(part.first, to.row_range(0, part.count));
    for (Index i = part.count; i % group_rows<T> != 0; ++i)
        std::ranges::copy(to.row(part.count - 1), &to(i, 0));
    return to.row_range(0, part.count);
}

/// Adds tiles to the statistics. Where few rows of a tile matter to a component they wait in its
/// list, since each visit to its float64 sums costs as much as several rows.
template <class T>
class Summer {
public:
    static Summer& for_this_thread(const Density<T>& density, const Tile<T>& tile) {
        thread_local Summer summer;
        summer.weights_.resize(tile.height);
        summer.factors_.resize(tile.height);
        summer.members_.reshape(density.components(), batch + tile.height);
        summer.waiting_.assign(density.components(), 0);
        return summer;
    }

    std::span<T> weights() { return weights_; }

    /// The tile's rows start at row `first` of `rows`.
    void add(const Density<T>& density, const Tile<T>& tile, MatrixView<const T> rows, Index first,
             Statistics& statistics) {
        statistics.log_likelihood += weighted_sum(tile.log_likelihoods.data(), tile.count);
        statistics.doubt += weighted_sum(tile.doubts.data(), tile.count);
        if (density.noise)
            statistics.noise_mass +=
                weighted_sum(&tile.responsibilities(density.components(), 0), tile.count);
        // From this many members on, it is quicker to sum over every row.
        const Index crowd =
            tile.count * density.dimensions() / (density.has_matrices ? 3 : 6) * 2 / lanes<T>;
        for (Index k = 0; k < density.components(); ++k) {
            const Index members = mark_members(density, k, tile);
            if (members == 0) continue;
            weigh(density, k, tile, statistics);
            if (members > crowd && !density.wide) {
                add_tile(density, k, tile, factors_.data(), statistics);
                continue;
            }
            enlist(k, first, tile.count);
            if (waiting_[k] >= batch) flush(density, k, rows, statistics);
        }
    }

    void flush(const Density<T>& density, Index k, MatrixView<const T> rows,
               Statistics& statistics) {
        add_members<T>(density, k, rows, members_.row(k).first(std::exchange(waiting_[k], 0)),
                       statistics);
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

    /// Sets a bit for each row whose responsibility is not negligible, and counts them.
    Index mark_members(const Density<T>& density, Index k, const Tile<T>& tile) {
        const auto negligible = splat(density.negligible[k]);
        Index found = 0;
        for (Index first = 0; first < tile.count; first += 64) {
            std::uint64_t bits = 0;
            for (Index i = 0; i < 64; i += lanes<T>) {
                std::uint64_t part = 0;
                hn::StoreMaskBits(tag<T>, load(&tile.responsibilities(k, first + i)) > negligible,
                                  reinterpret_cast<std::uint8_t*>(&part));
                bits |= part << i;
            }
            if (tile.count - first < 64) bits &= (std::uint64_t{1} << (tile.count - first)) - 1;
            marks_[first / 64] = bits;
            found += static_cast<Index>(hwy::PopCount(bits));
        }
        return found;
    }

    /// Adds the members' mass, and leaves the factors of their sums.
    void weigh(const Density<T>& density, Index k, const Tile<T>& tile, Statistics& statistics) {
        const auto negligible = splat(density.negligible[k]);
        const T* responsibilities = &tile.responsibilities(k, 0);
        const T* weights = weights_.data();
        T* factors = factors_.data();
        const bool matrices = density.has_matrices;
        std::array<Vector<T>, 2> sums{splat(T{0}), splat(T{0})};
        for (Index i = 0, count = tile.count; i < round_up(count, group_rows<T>); i += lanes<T>) {
            auto r = load(responsibilities + i);
            r = hn::IfThenElseZero(r > negligible, r);
            if (count - i < lanes<T>)
                r = hn::IfThenElseZero(hn::FirstN(tag<T>, std::max<Index>(count - i, 0)), r);
            sums[0] += r;
            r *= load(weights + i);
            sums[1] += r;
            store(matrices ? hn::Sqrt(r) : r, factors + i);
        }
        const auto totals = sum_each<T>(sums);
        statistics.support[k] += totals[0];
        statistics.mass[k] += totals[1];
        statistics.log_likelihood += totals[1] * density.constant_errors[k];
    }

    void enlist(Index k, Index first, Index count) {
        Member<T>* next = &members_(k, waiting_[k]);
        for (Index start = 0; start < count; start += 64) {
            for (auto bits = marks_[start / 64]; bits != 0; bits &= bits - 1) {
                const Index row = start + std::countr_zero(bits);
                *next++ = {static_cast<int>(first + row), factors_[row]};
            }
        }
        waiting_[k] = next - &members_(k, 0);
    }

    Buffer<T> weights_;
    Buffer<T> factors_;
    std::array<std::uint64_t, 4> marks_{};
    Matrix<Member<T>> members_;
    std::vector<Index> waiting_;
};

template <class T>
void add_all(const Density<T>& density, const Array& rows, const RowSupervision& supervision,
             Statistics& statistics) {
    auto& tile = Tile<T>::for_this_thread(density);
    auto& summer = Summer<T>::for_this_thread(density, tile);
    const Index width = density.dimensions();
    const Index most = std::min(rows.rows(), round_up(divide_up(1 << 20, width), tile.height));
    const auto room = room_for_rows<T>(most, width);
    std::ranges::fill(summer.weights(), 1);
    for (Index start = 0; start < rows.rows(); start += most) {
        const Index size = std::min(most, rows.rows() - start);
        for (Index at = 0; at < size; at += tile.height) {
            const IndexRange part{start + at, std::min(tile.height, size - at)};
            expect<T>(density, fetch(rows, part, room.row_range(at, part.count)),
                      supervision.partial_labels.size() > 0
                          ? supervision.partial_labels.as<Index>().subspan(part.first, part.count)
                          : std::span<const Index>(),
                      tile);
            if (supervision.sample_weights.size() > 0)
                supervision.sample_weights.read(
                    part.first, MatrixView<T>{summer.weights().data(), part.count, 1});
            summer.add(density, tile, room, at, statistics);
        }
        for (Index k = 0; k < density.components(); ++k) summer.flush(density, k, room, statistics);
    }
}

void add_float32(const Density<float>& density, const Array& rows,
                 const RowSupervision& supervision, Statistics& statistics) {
    add_all(density, rows, supervision, statistics);
}

void add_float64(const Density<double>& density, const Array& rows,
                 const RowSupervision& supervision, Statistics& statistics) {
    add_all(density, rows, supervision, statistics);
}

template <class T>
void score_all(const Density<T>& density, const Array& rows, MatrixView<double> responsibilities,
               std::span<double> log_likelihoods) {
    auto& tile = Tile<T>::for_this_thread(density);
    const Index height = tile.height;
    const auto room = room_for_rows<T>(height, density.dimensions());
    for (Index first = 0; first < rows.rows(); first += height) {
        const Index count = std::min(height, rows.rows() - first);
        expect<T>(density, fetch(rows, {first, count}, room), {}, tile);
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

void add_rows(const Density<float>& density, const Array& rows, const RowSupervision& supervision,
              Statistics& statistics) {
    HWY_DYNAMIC_DISPATCH(add_float32)(density, rows, supervision, statistics);
}

void add_rows(const Density<double>& density, const Array& rows, const RowSupervision& supervision,
              Statistics& statistics) {
    HWY_DYNAMIC_DISPATCH(add_float64)(density, rows, supervision, statistics);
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
