#pragma once

#include <cstddef>
#include <iterator>
#include <numeric>
#include <span>
#include <vector>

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

inline std::vector<Index> indices_in(IndexRange range) {
    std::vector<Index> indices(range.count);
    std::iota(indices.begin(), indices.end(), range.first);
    return indices;
}

/// 0, 1, ..., count − 1
inline std::vector<Index> first_indices(Index count) {
    return indices_in({0, count});
}

/// Those of them that pass the `test`.
std::vector<Index> indices_where(Index count, const auto& test) {
    std::vector<Index> indices;
    for (Index i = 0; i < count; ++i) {
        if (test(i)) indices.push_back(i);
    }
    return indices;
}

/// Cuts `indices` into runs that ascend in steps of at most `max_step`, and cover at most
/// `max_span`. Calls `work` with the position of each run, and the run.
void for_each_run(std::span<const Index> indices, Index max_step, Index max_span,
                  const auto& work) {
    for (Index first = 0, end = 0; first < std::ssize(indices); first = end) {
        const auto follows = [&](Index at) {
            const Index step = indices[at] - indices[at - 1];
            return step > 0 && step <= max_step && indices[at] - indices[first] < max_span;
        };
        for (end = first + 1; end < std::ssize(indices) && follows(end);) ++end;
        work(first, indices.subspan(first, end - first));
    }
}

}  // namespace latent
