#include "preprocess/marginal.hpp"

#include <algorithm>
#include <boost/math/distributions/normal.hpp>
#include <cmath>
#include <limits>
#include <numeric>

#include "math/stats/disclosure.hpp"

namespace latent {
namespace {

constexpr double score_spacing = 0.35;  // closer knots would follow the noise of the ranks
/// Normal scores alone would close the empty space between clusters, so part of a score is linear.
constexpr double linear_share = 0.3;

double interpolate(std::span<const double> x, std::span<const double> y, double at) {
    if (x.size() == 1) return y[0];
    const Index i = std::upper_bound(x.begin() + 1, x.end() - 1, at) - x.begin();
    return x[i] > x[i - 1] ? std::lerp(y[i - 1], y[i], (at - x[i - 1]) / (x[i] - x[i - 1])) : y[i];
}

/// The rows of a column that have one value.
struct TiedRows {
    double value;
    Index rows;
    double mass;
};

std::vector<TiedRows> group_ties(const SortedColumn& column) {
    const double total = std::reduce(column.weights.begin(), column.weights.end());
    std::vector<TiedRows> groups;
    for (Index i = 0; i < column.size(); ++i) {
        if (i == 0 || column.values[i] != groups.back().value)
            groups.push_back({column.values[i], 0, 0});
        ++groups.back().rows;
        groups.back().mass += column.weights[i] / total;
    }
    return groups;
}

/// Without the one or two values at either end that lie far beyond all others, as typos do.
SortedColumn without_outliers(SortedColumn column) {
    constexpr double outlier_ranges = 100;
    constexpr Index outer = fewest_rows - 1;
    if (column.size() < 10 * outer) return column;
    const double low = column.values[outer];
    const double high = column.values[column.size() - 1 - outer];
    for (Index i = column.size() - 1; i >= 0 && low < high; --i) {
        if (std::max(low - column.values[i], column.values[i] - high) <=
            outlier_ranges * (high - low))
            continue;
        column.values.erase(column.values.begin() + i);
        column.weights.erase(column.weights.begin() + i);
    }
    return column;
}

}  // namespace

double PiecewiseLinear::operator()(double at) const {
    return interpolate(x, y, at);
}

double PiecewiseLinear::inverse(double at) const {
    return interpolate(y, x, at);
}

Record PiecewiseLinear::save(std::span<const PiecewiseLinear> functions) {
    PiecewiseLinear all;
    std::vector<Index> knots;
    for (const PiecewiseLinear& function : functions) {
        knots.push_back(std::ssize(function.x));
        all.x.insert(all.x.end(), function.x.begin(), function.x.end());
        all.y.insert(all.y.end(), function.y.begin(), function.y.end());
    }
    if (knots.empty()) return {};
    return {{}, {{"knots", Array::of(knots)}, {"x", Array::of(all.x)}, {"y", Array::of(all.y)}}};
}

std::vector<PiecewiseLinear> PiecewiseLinear::load(const Record& record, Index count) {
    if (count == 0) return {};
    const auto all_x = record.numbers("x", {Record::any});
    const auto all_y = record.numbers("y", {std::ssize(all_x)});
    std::vector<PiecewiseLinear> functions;
    Index first = 0;
    for (const double knots : record.numbers("knots", {count})) {
        if (knots < 1 || knots > static_cast<double>(std::ssize(all_x) - first))
            throw Error("array knots does not fit arrays x and y");
        const Index end = first + static_cast<Index>(knots);
        functions.push_back({{all_x.begin() + first, all_x.begin() + end},
                             {all_y.begin() + first, all_y.begin() + end}});
        if (!std::ranges::is_sorted(functions.back().x) ||
            !std::ranges::is_sorted(functions.back().y))
            throw Error("the knots in arrays x and y must ascend");
        first = end;
    }
    return functions;
}

SortedColumn::SortedColumn(MatrixView<const double> rows, Index column,
                           std::span<const double> row_weights) {
    std::vector<std::pair<double, double>> observed;
    for (Index i = 0; i < rows.rows; ++i) {
        if (!std::isnan(rows(i, column))) observed.emplace_back(rows(i, column), row_weights[i]);
    }
    std::ranges::sort(observed);
    for (const auto& [value, weight] : observed) {
        values.push_back(value);
        weights.push_back(weight);
    }
}

double SortedColumn::tie_probability() const {
    double pairs = 0;
    for (const TiedRows& group : group_ties(*this))
        pairs += static_cast<double>(group.rows * (group.rows - 1));
    return pairs / static_cast<double>(std::max<Index>(size() * (size() - 1), 1));
}

PiecewiseLinear normal_scores(const SortedColumn& column) {
    const boost::math::normal normal;
    const auto& values = column.values;
    const auto count = static_cast<double>(column.size());
    PiecewiseLinear scores;
    // A knot lies among `fewest_rows` neighbouring values, and the two most extreme have no say.
    const Index first = fewest_rows - 1;
    const Index last = column.size() - 2 * fewest_rows + 1;
    double next = -HUGE_VAL;
    for (Index i = first; i <= last; ++i) {
        if (static_cast<double>(i) < next && i < last) continue;
        const double value = roundest_between(values[i], values[i + fewest_rows - 1]);
        const auto [from, to] = std::equal_range(values.begin(), values.end(), value);
        const auto mid_rank =
            static_cast<double>(from - values.begin() + (to - values.begin())) / 2;
        const double score = quantile(normal, mid_rank / count);
        next = std::max(count * cdf(normal, score + score_spacing),
                        static_cast<double>(to - values.begin()));
        if (!scores.x.empty() && (value <= scores.x.back() || score <= scores.y.back())) continue;
        scores.x.push_back(value);
        scores.y.push_back(score);
    }
    if (scores.x.size() < 2) return {{scores.x.empty() ? 0 : scores.x[0]}, {0}};
    const PiecewiseLinear line{{scores.x.front(), scores.x.back()},
                               {scores.y.front(), scores.y.back()}};
    for (std::size_t i = 0; i < scores.x.size(); ++i)
        scores.y[i] = std::lerp(scores.y[i], line(scores.x[i]), linear_share);
    return scores;
}

PiecewiseLinear quantile_function(const SortedColumn& column, Index knots) {
    const double spacing = 1 / static_cast<double>(knots);
    const auto groups = group_ties(without_outliers(column));
    const Index count = std::ssize(groups);
    // A column of few values that recur has no others between them.
    const bool discrete = count <= knots && fewest_rows * count <= column.size();
    const auto is_spike = [&](Index i) {
        return i < 0 || i == count || discrete ||
               (groups[i].rows >= fewest_rows && groups[i].mass >= spacing);
    };
    PiecewiseLinear quantiles;
    double below = 0;
    for (Index i = 0; i < count; ++i) {
        const auto add = [&](double probability) {
            quantiles.x.push_back(probability);
            quantiles.y.push_back(groups[i].value);
        };
        const double middle = below + groups[i].mass / 2;
        const bool opens = is_spike(i) || is_spike(i - 1);
        const bool closes = is_spike(i) || is_spike(i + 1);
        if (opens) add(below);
        below += groups[i].mass;
        if (closes) add(below);
        // Knots are closer in the tails, where the values are far apart.
        const double wanted = std::min({spacing, middle / 2, 1 - middle});
        if (!opens && !closes && middle - quantiles.x.back() >= wanted) add(middle);
    }
    return quantiles;
}

PiecewiseLinear redacted_quantiles(const PiecewiseLinear& quantiles, Index rows) {
    const auto& [probabilities, values] = quantiles;
    const auto is_much = [&](double mass) { return !too_few(mass * static_cast<double>(rows)); };
    PiecewiseLinear kept;
    std::vector<bool> shared;
    for (Index i = 0; i < std::ssize(values); ++i) {
        const auto [from, to] = std::equal_range(values.begin(), values.end(), quantiles.y[i]);
        const bool spike =
            is_much(probabilities[to - values.begin() - 1] - probabilities[from - values.begin()]);
        const bool inner = is_much(std::min(probabilities[i], 1 - probabilities[i]));
        if (!spike && (!inner || to - from > 1)) continue;
        kept.x.push_back(probabilities[i]);
        kept.y.push_back(values[i]);
        shared.push_back(spike);
    }
    if (kept.x.size() < 2) return {{0}, {roundest_between(values.front(), values.back())}};
    PiecewiseLinear result = kept;
    const Index last = std::ssize(kept.y) - 1;
    for (Index i = 0; i <= last; ++i) {
        const auto halfway = [&](Index other) {
            return std::midpoint(kept.y[i], kept.y[std::clamp<Index>(other, 0, last)]);
        };
        if (!shared[i]) result.y[i] = roundest_between(halfway(i - 1), halfway(i + 1));
    }
    result.x.front() = 0;
    result.x.back() = 1;
    return result;
}

DecimalGrid DecimalGrid::of(std::span<const double> values, Type type) {
    constexpr double max_error = 0.1;  // in units; beyond it, any number would seem to be rounded
    const double epsilon = type == Type::float32 ? std::numeric_limits<float>::epsilon()
                                                 : 4 * std::numeric_limits<double>::epsilon();
    for (int places = 0; places <= max_decimals; ++places) {
        const double scale = std::pow(10.0, places);
        Index common = 0;
        const auto fits = [&](double value) {
            const double scaled = value * scale;
            const double error = epsilon * std::abs(scaled);
            if (error > max_error || std::abs(scaled - std::round(scaled)) > error) return false;
            common = std::gcd(common, static_cast<Index>(std::llround(scaled)));
            return true;
        };
        if (std::ranges::all_of(values, fits))
            return {static_cast<double>(common), static_cast<double>(places)};
    }
    return {};
}

double DecimalGrid::step() const {
    return units / std::pow(10.0, decimals);
}

double DecimalGrid::rounded(double value) const {
    if (units == 0) return value;
    const double scale = std::pow(10.0, decimals);
    return std::round(value * scale / units) * units / scale + 0.0;  // −0 becomes 0
}

double DecimalGrid::snapped(double value) const {
    constexpr double tolerance = 1e-3;  // in steps
    return std::abs(rounded(value) - value) <= tolerance * step() ? rounded(value) : value;
}

}  // namespace latent
