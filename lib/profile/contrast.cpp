#include "profile/contrast.hpp"

#include <boost/sort/pdqsort/pdqsort.hpp>
#include <numeric>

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

/// `sorted` has the values that are not zero. Tied values share the mean of their ranks.
std::vector<ValueSums> sums_by_group(std::span<const Nonzero> sorted, const CodedColumn& groups,
                                     const std::vector<Index>& sizes, bool counts) {
    const Index nonzero = std::ssize(sorted);
    const Index zeros = std::reduce(sizes.begin(), sizes.end()) - nonzero;
    // Squares about one of the values do not cancel.
    const double origin = zeros > 0 || sorted.empty() ? 0 : sorted[nonzero / 2].value;
    std::vector<ValueSums> sums(sizes.size());
    Index negative = 0;
    for (Index first = 0, end = 0; first < nonzero; first = end) {
        const double x = sorted[first].value;
        for (end = first + 1; end < nonzero && sorted[end].value == x;) ++end;
        if (x < 0) negative = end;
        const double rank = static_cast<double>(first + end + 1 + (x > 0 ? 2 * zeros : 0)) / 2;
        const double y = counts ? std::log(1 + x) : x - origin;
        for (Index i = first; i < end; ++i) {
            ValueSums& own = sums[groups.codes[sorted[i].row]];
            own = own.plus({0, 1, rank, x, y, y * y});
        }
    }
    const double rank_of_zero = static_cast<double>(2 * negative + zeros + 1) / 2;
    for (std::size_t g = 0; g < sums.size(); ++g) {
        sums[g].rows = static_cast<double>(sizes[g]);
        sums[g].ranks += (sums[g].rows - sums[g].nonzero) * rank_of_zero;
    }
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

std::vector<Index> group_sizes(const CodedColumn& groups, const CodedColumn* column) {
    std::vector<Index> sizes(groups.levels.size());
    for (std::size_t row = 0; row < groups.codes.size(); ++row) {
        if (groups.codes[row] >= 0 && (!column || column->codes[row] >= 0))
            ++sizes[groups.codes[row]];
    }
    return sizes;
}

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
    values = values.first(kept);
    boost::sort::pdqsort_branchless(
        values.begin(), values.end(),
        [](const Nonzero& a, const Nonzero& b) { return a.value < b.value; });
    const auto sums = sums_by_group(values, groups, sizes, counts);
    ValueSums all;
    for (const ValueSums& own : sums) all = all.plus(own);
    std::vector<Contrast> contrasts;
    contrasts.reserve(sums.size());
    for (const ValueSums& own : sums) contrasts.push_back(contrast_with_rest(own, all, counts));
    return contrasts;
}

}  // namespace latent::profile
