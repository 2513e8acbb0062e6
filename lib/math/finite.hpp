#pragma once

#include <bit>
#include <cstdint>

#include "math/array.hpp"

namespace latent {

/// Whether no value is infinite or NaN. It is several times as fast as a search for one.
inline bool all_finite(const Array& numbers) {
    bool finite = true;
    numbers.visit_numbers([&]<class T>(MatrixView<T> /*values*/) {
        if constexpr (std::is_floating_point_v<T>) {
            // x − x is 0, or else NaN. Unlike comparisons, a bitwise OR is vectorised by compilers.
            using Bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
            Bits bits = 0;
            for (const T x : numbers.as<T>())
                bits |= std::bit_cast<Bits>(x - x);  // NOLINT(misc-redundant-expression)
            finite = bits == 0;
        }
    });
    return finite;
}

}  // namespace latent
