// The microkernel of the matrix product: packing, and the tile of sums that lives in registers.
//
// Packed factors are made of 32-bit words. A word holds one step along the inner dimension in
// float32, and two in bfloat16; rounding to bfloat16 is part of packing.
// Its one source includes it once for each instruction set, so it needs no guard.

#include <bit>
#include <utility>

#include "math/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace latent::tile::HWY_NAMESPACE {

using namespace simd::HWY_NAMESPACE;
using Floats = Vector<float>;
using View = MatrixView<const float>;

constexpr Index width = lanes<float>;
constexpr Index tile_rows = 6;
constexpr Index tile_vectors = LATENT_AVX512 ? 4 : 2;  // as many sums as the registers hold
constexpr Index panel_columns = tile_vectors * width;

using Tile = std::array<float, tile_rows * panel_columns>;

/// Row `row` from `column` on, with zeros beyond the edges unless it is known to be `InBounds`.
template <bool InBounds>
HWY_INLINE Floats load_at(View matrix, Index row, Index column) {
    if (InBounds) return load(&matrix(row, column));
    if (row >= matrix.rows || column >= matrix.columns) return splat(0.F);
    return load(&matrix(row, column), matrix.columns - column);
}

struct Float32 {
    static constexpr Index steps = 1;

    /// Word `word` of each of the columns from `column` on.
    template <bool InBounds>
    static HWY_INLINE Floats load_column_words(View matrix, Index word, Index column) {
        return load_at<InBounds>(matrix, word, column);
    }
    /// The words of one row from `word` on.
    template <bool InBounds>
    static HWY_INLINE Floats load_row_words(View matrix, Index row, Index word) {
        return load_at<InBounds>(matrix, row, word);
    }
    static HWY_INLINE Floats add_product(Floats sum, Floats a, Floats b) {
        return hn::MulAdd(a, b, sum);
    }
};

#if LATENT_AVX512
/// Highway 1.0 has no target with AVX512-BF16, so its two instructions are spelled out.
struct Bfloat16 {
    static constexpr Index steps = 2;

    static HWY_INLINE Floats to_bfloat16(Floats low, Floats high) {  // to nearest, ties to even
        asm("vcvtne2ps2bf16 %1, %2, %0" : "=v"(low.raw) : "v"(low.raw), "v"(high.raw));
        return low;
    }
    template <bool InBounds>
    static HWY_INLINE Floats load_column_words(View matrix, Index word, Index column) {
        const auto interleave =
            _mm512_set_epi16(31, 15, 30, 14, 29, 13, 28, 12, 27, 11, 26, 10, 25, 9, 24, 8,  //
                             23, 7, 22, 6, 21, 5, 20, 4, 19, 3, 18, 2, 17, 1, 16, 0);
        const auto halves = to_bfloat16(load_at<InBounds>(matrix, 2 * word, column),
                                        load_at<InBounds>(matrix, 2 * word + 1, column));
        return {_mm512_castsi512_ps(
            _mm512_permutexvar_epi16(interleave, _mm512_castps_si512(halves.raw)))};
    }
    template <bool InBounds>
    static HWY_INLINE Floats load_row_words(View matrix, Index row, Index word) {
        return to_bfloat16(load_at<InBounds>(matrix, row, 2 * word),
                           load_at<InBounds>(matrix, row, 2 * word + width));
    }
    static HWY_INLINE Floats add_product(Floats sum, Floats a, Floats b) {
        asm("vdpbf16ps %2, %1, %0" : "+v"(sum.raw) : "v"(a.raw), "v"(b.raw));
        return sum;
    }
};
#else
struct Bfloat16 : Float32 {};
#endif

/// [K×N] → [words × N], N rounded up to whole vectors.
template <class Format>
void pack_columns(const View matrix, const MatrixView<float> out) {
    for (Index word = 0; word < out.rows; ++word) {
        const Index in_bounds = (word + 1) * Format::steps <= matrix.rows ? matrix.columns : 0;
        Index column = 0;
        for (; column + width <= in_bounds; column += width) {
            store(Format::template load_column_words<true>(matrix, word, column),
                  &out(word, column));
        }
        for (; column < matrix.columns; column += width) {
            store(Format::template load_column_words<false>(matrix, word, column),
                  &out(word, column));
        }
    }
}

/// [M×K] → [M × words], words rounded up to whole vectors.
template <class Format>
void pack_rows(const View matrix, const MatrixView<float> out) {
    for (Index row = 0; row < matrix.rows; ++row) {
        Index word = 0;
        for (; (word + width) * Format::steps <= matrix.columns; word += width)
            store(Format::template load_row_words<true>(matrix, row, word), &out(row, word));
        if (word * Format::steps < matrix.columns)
            store(Format::template load_row_words<false>(matrix, row, word), &out(row, word));
    }
}

template <class Format, bool InBounds>
HWY_INLINE void pack_square(View matrix, Index row, Index word, MatrixView<float> out) {
    std::array<Floats, width> square;
#pragma GCC unroll 16
    for (Index i = 0; i < width; ++i)
        square[i] = Format::template load_row_words<InBounds>(matrix, row + i, word);
    transpose<float>(square);
#pragma GCC unroll 16
    for (Index i = 0; i < width; ++i) store(square[i], &out(word + i, row));
}

/// [N×K] → [words × N], both rounded up to whole vectors.
template <class Format>
void pack_transposed(const View matrix, const MatrixView<float> out) {
    for (Index row = 0; row < matrix.rows; row += width) {
        for (Index word = 0; word < out.rows; word += width) {
            if (row + width <= matrix.rows && (word + width) * Format::steps <= matrix.columns) {
                pack_square<Format, true>(matrix, row, word, out);
            } else {
                pack_square<Format, false>(matrix, row, word, out);
            }
        }
    }
}

/// Prefetches memory while a tile is multiplied, one cache line for each word.
class Prefetcher {
public:
    Prefetcher() = default;
    /// `region`, and up to two more of its shape and stride.
    explicit Prefetcher(View region, const float* second = nullptr, const float* third = nullptr)
        : data_(region.data),
          second_(second),
          third_(third),
          stride_(region.stride),
          shift_(static_cast<Index>(std::bit_width<std::size_t>((region.columns - 1) / line))),
          lines_(region.rows << shift_) {}

    HWY_INLINE void fetch(Index word) const {
        if (word >= lines_) return;
        const Index row = word >> shift_;
        const Index offset = row * stride_ + (word - (row << shift_)) * line;
        __builtin_prefetch(data_ + offset, 0, 2);
        if (second_) __builtin_prefetch(second_ + offset, 0, 2);
        if (third_) __builtin_prefetch(third_ + offset, 0, 2);
    }

private:
    static constexpr Index line = 64 / sizeof(float);

    const float* data_ = nullptr;
    const float* second_ = nullptr;
    const float* third_ = nullptr;
    Index stride_ = 0;
    Index shift_ = 0;  // a row counts as 2^shift lines, which saves a division
    Index lines_ = 0;
};

/// Packed rows of the left factor, which keep the order in which they were stored.
struct PackedRows {
    const float* data;
    Index rows;
    Index row_step;
    Index word_step;
};

/// [Rows × words], [words × Vectors·width] → [Rows × Vectors·width]
template <class Format, Index Rows, Index Vectors>
void multiply_in_registers(const PackedRows& left_words, const View& panel,
                           const Prefetcher& prefetcher, Tile& tile) {
    const PackedRows left = left_words;
    const Prefetcher prefetch = prefetcher;
    std::array<Floats, Rows * Vectors> sums;
#pragma GCC unroll 24
    for (auto& sum : sums) sum = splat(0.F);
    for (Index word = 0; word < panel.rows; ++word) {
        prefetch.fetch(word);
        std::array<Floats, Vectors> b;
#pragma GCC unroll 4
        for (Index v = 0; v < Vectors; ++v)
            b[v] = load(panel.data + word * panel_columns + v * width);
#pragma GCC unroll 6
        for (Index r = 0; r < Rows; ++r) {
            const auto a = splat(left.data[r * left.row_step + word * left.word_step]);
#pragma GCC unroll 4
            for (Index v = 0; v < Vectors; ++v)
                sums[r * Vectors + v] = Format::add_product(sums[r * Vectors + v], a, b[v]);
        }
    }
#pragma GCC unroll 24
    for (Index i = 0; i < Rows * Vectors; ++i)
        store(sums[i], &tile[i / Vectors * panel_columns + i % Vectors * width]);
}

template <class Format, std::size_t... I>
constexpr auto kernels_by_shape(std::index_sequence<I...> /*shapes*/) {
    return std::array{
        &multiply_in_registers<Format, I / tile_vectors + 1, I % tile_vectors + 1>...};
}

/// At most tile_rows rows times a packed panel, whose stride is panel_columns.
template <class Format>
HWY_INLINE View multiply_tile(const PackedRows& left, const View& panel, const Prefetcher& prefetch,
                              Tile& tile) {
    static constexpr auto kernels =
        kernels_by_shape<Format>(std::make_index_sequence<tile_rows * tile_vectors>{});
    kernels[(left.rows - 1) * tile_vectors + (panel.columns - 1) / width](left, panel, prefetch,
                                                                          tile);
    return {tile.data(), left.rows, panel.columns, panel_columns};
}

}  // namespace latent::tile::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
