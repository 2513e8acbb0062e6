#pragma once

#include <cstddef>
#include <iterator>

namespace latent {

/// Counts and positions. Signed, so that differences and reverse loops need no care.
using Index = std::ptrdiff_t;

/// The indices [first, first + count).
struct IndexRange {
    Index end() const { return first + count; }
    bool contains(Index at) const { return at >= first && at < end(); }

    Index first = 0;
    Index count = 0;
};

constexpr Index divide_up(Index count, Index step) {
    return (count + step - 1) / step;
}
constexpr Index round_up(Index count, Index step) {
    return divide_up(count, step) * step;
}

}  // namespace latent
