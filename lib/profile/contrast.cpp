#include "profile/contrast.hpp"

#include <bit>
#include <numeric>

#include "math/sort.hpp"

namespace latent::profile {
namespace {

/// Sufficient statistics of the values x in some rows. Effects are measured on y, which is x less
/// a constant, or for counts log(1 + x).
struct ValueSums {
    ValueSums plus(const ValueSums& other, double sign = 1) const {
        return {rows + sign * other.rows,   nonzero + sign * other.nonzero,
                ranks + sign * other.ranks, x + sign * other.x,
                y + sign * other.y,         y_squared + sign * other.y_squared};
    }
    double mean() const { return y / rows; }
    double variance() const { return rows > 1 ? (y_squared - y * mean()) / (rows - 1) : 0; }

    double rows = 0;
    double nonzero = 0;
    double ranks = 0;
    double x = 0;
    double y = 0;
    double y_squared = 0;
};

/// A value and its group as one integer that sorts as the value does. The group takes the place of
/// the last bits, so values that agree in 11 digits may be tied.
struct SortKey {
    static constexpr int group_bits = std::bit_width(std::size_t{most_levels});

    static std::int64_t of(double value, Index group) {
        const auto magnitude = std::bit_cast<std::int64_t>(std::abs(value)) >> group_bits;
        return (value < 0 ? ~magnitude : magnitude) << group_bits | group;
    }
    static Index group(std::int64_t key) { return key & ((1 << group_bits) - 1); }
    static bool are_tied(std::int64_t a, std::int64_t b) { return (a ^ b) >> group_bits == 0; }
};

/// Adds the ranks of the values that are not zero, whose `keys` it sorts, and of the zeros. Tied
/// values share the mean of their ranks.
void add_ranks(std::span<std::int64_t> keys, std::vector<ValueSums>& sums) {
    simd_sort(keys);
    double zeros = 0;
    for (const ValueSums& own : sums) zeros += own.rows - own.nonzero;
    const Index negative = std::ranges::lower_bound(keys, 0) - keys.begin();
    for (ValueSums& own : sums)
        own.ranks = (own.rows - own.nonzero) * (static_cast<double>(negative) + (zeros + 1) / 2);

    // The mean rank of a tie is half way between its first place and its last, so one pass from
    // each end adds a half. That needs no branch, which ties would make hard to predict.
    const Index count = std::ssize(keys);
    for (Index i = 1, first = 0; i < count; ++i) {
        first = SortKey::are_tied(keys[i], keys[i - 1]) ? first : i;
        sums[SortKey::group(keys[i])].ranks += static_cast<double>(first) / 2;
    }
    for (Index i = count - 1, last = i; i >= 0; --i) {
        last = SortKey::are_tied(keys[i], keys[std::min(i + 1, count - 1)]) ? last : i;
        sums[SortKey::group(keys[i])].ranks +=
            static_cast<double>(last) / 2 + 1 + (i < negative ? 0 : zeros);
    }
}

/// `values` are those that are neither zero nor missing.
std::vector<ValueSums> sums_by_group(std::span<const Nonzero> values, const CodedColumn& groups,
                                     const std::vector<Index>& sizes, bool counts) {
    // Squares about one of the values do not cancel.
    const bool has_zeros = std::reduce(sizes.begin(), sizes.end()) > std::ssize(values);
    const double origin = has_zeros || values.empty() ? 0 : values[0].value;
    std::vector<ValueSums> sums;
    sums.reserve(sizes.size());
    for (const Index size : sizes) sums.push_back({.rows = static_cast<double>(size)});
    std::vector<std::int64_t> keys(values.size());
    for (std::size_t i = 0; i < values.size(); ++i) {
        const double x = values[i].value;
        const double y = counts ? std::log(1 + x) : x - origin;
        const Index group = groups.codes[values[i].row];
        sums[group] = sums[group].plus({0, 1, 0, x, y, y * y});
        keys[i] = SortKey::of(x, group);
    }
    add_ranks(keys, sums);
    return sums;
}

double effect_size(const ValueSums& inside, const ValueSums& outside, const ValueSums& all) {
    constexpr double rounding_error = 1e-12;  // of a variance, as a share of that of all rows
    if (all.variance() <= 0) return 0;
    double variance = (inside.variance() + outside.variance()) / 2;
    // With one value inside and another outside, the effect would be infinite.
    if (variance < rounding_error * all.variance()) variance = all.variance() / all.rows;
    return (inside.mean() - outside.mean()) / std::sqrt(variance);
}

/// As scanpy defines it: from the means of log(1 + x), taken back to counts.
double log2_fold_change(const ValueSums& inside, const ValueSums& outside) {
    constexpr double pseudocount = 1e-9;
    return std::log2((std::expm1(inside.mean()) + pseudocount) /
                     (std::expm1(outside.mean()) + pseudocount));
}

Contrast contrast_with_rest(const ValueSums& inside, const ValueSums& all, bool counts) {
    const ValueSums outside = all.plus(inside, -1);
    Contrast contrast{.inside = inside.x / inside.rows, .outside = outside.x / outside.rows};
    if (counts) {
        contrast.log2_fold_change = log2_fold_change(inside, outside);
        contrast.nonzero_inside = inside.nonzero / inside.rows;
        contrast.nonzero_outside = outside.nonzero / outside.rows;
    }
    const double pairs = inside.rows * outside.rows;
    if (pairs == 0) return contrast;
    const double mann_whitney_u = inside.ranks - inside.rows * (inside.rows + 1) / 2;
    contrast.auc = mann_whitney_u / pairs;
    contrast.z_score = (mann_whitney_u - pairs / 2) / std::sqrt(pairs * (all.rows + 1) / 12);
    contrast.effect_size = effect_size(inside, outside, all);
    return contrast;
}

}  // namespace

std::vector<Contrast> contrast_groups(std::span<Nonzero> values, const CodedColumn& groups,
                                      std::vector<Index> sizes, bool counts) {
    Index kept = 0;
    for (const Nonzero& value : values) {
        const Index group = groups.codes[value.row];
        if (group < 0) continue;
        if (std::isnan(value.value)) {
            --sizes[group];
        } else {
            values[kept++] = value;
        }
    }
    const auto sums = sums_by_group(values.first(kept), groups, sizes, counts);
    ValueSums all;
    for (const ValueSums& own : sums) all = all.plus(own);
    std::vector<Contrast> contrasts;
    contrasts.reserve(sums.size());
    for (const ValueSums& own : sums) contrasts.push_back(contrast_with_rest(own, all, counts));
    return contrasts;
}

Contrast contrast_level(LevelCount inside, LevelCount all) {
    // All zeros share the mean of their ranks, and so do the ones, which are N / 2 higher.
    const double rank_of_zero = static_cast<double>(all.rows - all.with_level + 1) / 2;
    const auto sums_of = [&](LevelCount count) {
        const auto rows = static_cast<double>(count.rows);
        const auto ones = static_cast<double>(count.with_level);
        const double ranks = rows * rank_of_zero + ones * static_cast<double>(all.rows) / 2;
        return ValueSums{rows, ones, ranks, ones, ones, ones};
    };
    return contrast_with_rest(sums_of(inside), sums_of(all), false);
}

}  // namespace latent::profile
