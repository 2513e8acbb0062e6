#include "preprocess/column_ranges.hpp"

#include <cmath>

#include "math/random.hpp"
#include "math/stats/disclosure.hpp"
#include "parallel/parallel_for.hpp"
#include "preprocess/missing_values.hpp"
#include "table/categories.hpp"
#include "table/sampling.hpp"

namespace latent {
namespace {

constexpr Index min_observed = 10;

Array sample_of(const RowSource& source) {
    constexpr Index size = 256;  // enough to find where most rows lie, and cheap for a wide table
    return sampled(source, Random(0, "ranges").stratified(source.rows(), size));
}

std::vector<double> observed_in(const Array& sample, Index column) {
    std::vector<double> values;
    sample.visit_numbers([&](auto rows) { values = observed_values(rows, column); });
    return values;
}

/// A round number among the second to fourth `values` in that order, so one outlier has no effect.
double robust_bound(std::vector<double>& values, auto order) {
    std::partial_sort(values.begin(), values.begin() + fewest_rows + 1, values.end(), order);
    const auto [low, high] = std::minmax(values[1], values[fewest_rows]);
    return roundest_between(low, high);
}

}  // namespace

ColumnRanges::ColumnRanges(const RowSource& training) : low_(training.columns(), NAN), high_(low_) {
    const Array sample = sample_of(training);
    rows_ = sample.rows();
    parallel_for(sample.columns(), [&](Index j) {
        auto values = observed_in(sample, j);
        if (std::ssize(values) < min_observed) return;
        low_[j] = robust_bound(values, std::less());
        high_[j] = robust_bound(values, std::greater());
    });
}

std::optional<ColumnRanges> ColumnRanges::load(const Record& stage) {
    if (!stage.arrays.contains("ranges/low")) return {};
    const Shape shape{stage.array("columns", {Record::any}).size()};
    ColumnRanges ranges;
    ranges.low_ = stage.array("ranges/low", shape).to_vector<double>();
    ranges.high_ = stage.array("ranges/high", shape).to_vector<double>();
    ranges.rows_ = stage.integer("ranges/rows");
    return ranges;
}

void ColumnRanges::save(Record& stage) const {
    stage.put("ranges",
              {{{"rows", rows_}}, {{"low", Array::of(low_)}, {"high", Array::of(high_)}}});
}

bool ColumnRanges::is_outside(Index column, std::span<const double> values) const {
    const double low = low_[column];
    const double high = high_[column];
    const auto fraction_beyond = [&](double margin) {
        const auto count = std::ranges::count_if(
            values, [&](double value) { return value < low - margin || value > high + margin; });
        return static_cast<double>(count) / static_cast<double>(values.size());
    };
    constexpr double float32_error = 1e-6;  // relative
    const double fraction = fraction_beyond(float32_error * (std::abs(low) + std::abs(high)));
    if (!(fraction > 0.5)) return false;
    // Values an order of magnitude out are significant even in a single row.
    if (high > low && fraction_beyond(10 * (high - low)) > 0.5) return true;
    // Otherwise use the Chernoff bound on the binomial tail, with a Bonferroni correction over the
    // columns and the size of the smaller sample.
    constexpr double significance = 1e-3;
    const double expected = std::min(2.0 * fewest_rows / static_cast<double>(rows_ + 1), 0.5);
    const double divergence =
        fraction * std::log(fraction / expected) +
        (fraction < 1 ? (1 - fraction) * std::log((1 - fraction) / (1 - expected)) : 0);
    return static_cast<double>(std::min(std::ssize(values), rows_)) * divergence >
           std::log(static_cast<double>(low_.size()) / significance);
}

Index ColumnRanges::check(const Table& table, const std::string& name, Progress& progress) const {
    const Array sample = sample_of(*table.values);
    Strings columns;
    for (const Index j : numeric_columns(table.schema)) {
        auto values = observed_in(sample, j);
        if (!is_outside(j, values)) continue;
        std::ranges::sort(values);
        columns.push_back(fmt::format("{} (median {:.4g}, against {:.4g} to {:.4g})",
                                      table.schema.describe_column(j), values[values.size() / 2],
                                      low_[j], high_[j]));
    }
    if (columns.empty()) return 0;
    progress.warn(fmt::format(
        "{}: most rows lie outside the range of the training rows in {}; check the units, as the "
        "model says little about such rows",
        name, listed(columns)));
    return std::ssize(columns);
}

}  // namespace latent
