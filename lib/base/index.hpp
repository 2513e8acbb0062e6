#pragma once

#include <cstddef>
#include <iterator>

namespace latent {

/// Counts and positions. Signed, so that differences and reverse loops need no care.
using Index = std::ptrdiff_t;

constexpr Index divide_up(Index count, Index step) {
    return (count + step - 1) / step;
}
constexpr Index round_up(Index count, Index step) {
    return divide_up(count, step) * step;
}

}  // namespace latent
