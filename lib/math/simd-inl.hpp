// Helpers for the vector kernels. The guard toggles, as each instruction set includes this again.
#if defined(LATENT_SIMD_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef LATENT_SIMD_INL
#undef LATENT_SIMD_INL
#else
#define LATENT_SIMD_INL
#endif

#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

#include <algorithm>
#include <array>
#include <numbers>

#include "math/matrix.hpp"

#undef LATENT_AVX512
#define LATENT_AVX512 (HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3)

HWY_BEFORE_NAMESPACE();
namespace latent::simd::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class T>
constexpr hn::ScalableTag<T> tag;
template <class T>
using Vector = hn::Vec<hn::ScalableTag<T>>;
template <class T>
constexpr Index lanes = hn::MaxLanes(tag<T>);

template <class T>
HWY_INLINE Vector<T> splat(T value) {
    return hn::Set(tag<T>, value);
}

template <class T>
HWY_INLINE Vector<T> load(const T* from) {
    return hn::LoadU(tag<T>, from);
}

template <class T>
HWY_INLINE void store(Vector<T> values, T* to) {
    hn::StoreU(values, tag<T>, to);
}

/// Reads at most `count` values; the other lanes are zero.
template <class T>
HWY_INLINE Vector<T> load(const T* from, Index count) {
    if (count >= lanes<T>) return load(from);
#if LATENT_AVX512
    return hn::MaskedLoad(hn::FirstN(tag<T>, std::max<Index>(count, 0)), tag<T>, from);
#else
    std::array<T, lanes<T>> padded{};
    for (Index lane = 0; lane < count; ++lane) padded[lane] = from[lane];
    return load(padded.data());
#endif
}

/// Writes at most `count` values.
template <class T>
HWY_INLINE void store(Vector<T> values, T* to, Index count) {
    if (count >= lanes<T>) return store(values, to);
#if LATENT_AVX512
    hn::BlendedStore(values, hn::FirstN(tag<T>, std::max<Index>(count, 0)), tag<T>, to);
#else
    std::array<T, lanes<T>> padded{};
    store(values, padded.data());
    for (Index lane = 0; lane < count; ++lane) to[lane] = padded[lane];
#endif
}

/// Calls `work(first, count)` on each vector's worth of [0, size). Only in the last call can count
/// fall short of a vector, so the others compile to plain loads and stores.
template <class T, class Work>
HWY_INLINE HWY_FLATTEN void for_each_vector(Index size, const Work& work) {
    Index first = 0;
    for (; first + lanes<T> <= size; first += lanes<T>) work(first, lanes<T>);
    if (first < size) work(first, size - first);
}

/// The sum of the first `count` lanes.
template <class T>
HWY_INLINE T sum(Vector<T> values, Index count = lanes<T>) {
    const auto kept = hn::FirstN(tag<T>, std::min(count, lanes<T>));
    return hn::GetLane(hn::SumOfLanes(tag<T>, hn::IfThenElseZero(kept, values)));
}

/// The sum of each vector's lanes. A round adds neighbouring lanes, packing two vectors into one.
template <class T, Index Parts = lanes<T>, std::size_t Count>
HWY_INLINE auto sum_each(const std::array<Vector<T>, Count>& vectors) {
    if constexpr (Parts == 1) {
        std::array<T, Count * lanes<T>> sums;
        for (std::size_t i = 0; i < Count; ++i) store(vectors[i], &sums[i * lanes<T>]);
        return sums;
    } else {
        std::array<Vector<T>, (Count + 1) / 2> packed;
#pragma GCC unroll 8
        for (std::size_t i = 0; i < Count; i += 2) {
            const auto next = vectors[std::min(i + 1, Count - 1)];
            packed[i / 2] =
                ConcatEven(tag<T>, next, vectors[i]) + ConcatOdd(tag<T>, next, vectors[i]);
        }
        return sum_each<T, Parts / 2>(packed);
    }
}

/// 2^x for x up to 127, to within 2e-7 of itself; and 2^-126 for anything less than that.
HWY_INLINE Vector<float> exp2(Vector<float> x) {
    x = hn::Max(x, splat(-126.F));
    const auto shifted = x + splat(0x1.8p23F);  // its last bits are now x, rounded
    const auto rest = x - (shifted - splat(0x1.8p23F));
    auto power = splat(0.00132647274F);
    for (const float coefficient : {0.00967151297F, 0.0555073375F, 0.240222421F, 0.693146978F, 1.F})
        power = hn::MulAdd(power, rest, splat(coefficient));
    return hn::BitCast(tag<float>, hn::BitCast(tag<std::int32_t>, power) +
                                       hn::ShiftLeft<23>(hn::BitCast(tag<std::int32_t>, shifted)));
}

/// e^x for x up to 0, with an error as small as the rounding of 1. A double must be above -700.
template <class T>
HWY_INLINE Vector<T> exp_of_negative(Vector<T> x) {
    if constexpr (sizeof(T) == 4) {
        return exp2(x * splat(std::numbers::log2e_v<float>));
    } else {
        return hn::Exp(tag<T>, x);
    }
}

/// Transposes a square of vectors. Each round moves one bit of the lane number to the row number.
template <class T>
HWY_INLINE void transpose([[maybe_unused]] std::array<Vector<T>, lanes<T>>& square) {
#if HWY_TARGET != HWY_SCALAR
    constexpr Index half = lanes<T> / 2;
#pragma GCC unroll 4
    for (Index round = 1; round < lanes<T>; round *= 2) {
        const auto before = square;
#pragma GCC unroll 8
        for (Index row = 0; row < half; ++row) {
            square[row] = hn::ConcatEven(tag<T>, before[2 * row + 1], before[2 * row]);
            square[half + row] = hn::ConcatOdd(tag<T>, before[2 * row + 1], before[2 * row]);
        }
    }
#endif
}

}  // namespace latent::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
