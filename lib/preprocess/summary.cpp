#include "preprocess/summary.hpp"

#include <array>
#include <cmath>

#include "math/exact_sums.hpp"
#include "math/random.hpp"
#include "math/sort.hpp"
#include "parallel/parallel_for.hpp"
#include "preprocess/row_hashes.hpp"
#include "table/sampling.hpp"

namespace latent {
namespace {

/// The sample takes about 64 MB at most, but has this many rows at least and at most.
constexpr Index summary_sample_values = 1 << 23;
constexpr Index fewest_summary_rows = 256;
constexpr Index most_summary_rows = 2048;
constexpr Index tie_ratio = 10;  // ties matter once they involve one value in so many
constexpr Index min_group = 10;  // fewer values are too few to trim, or to count as a tie

/// Each column's count of observed values, and their sum and sum of squares about an origin. The
/// origin is one of the values, which avoids cancellation.
class Moments {
public:
    explicit Moments(const Matrix<double>& sample)
        : origins_(sample.columns()), sums_(3 * sample.columns()) {
        for (Index i = sample.rows() - 1; i >= 0; --i) {
            for (Index j = 0; j < sample.columns(); ++j)
                origins_[j] = std::isfinite(sample(i, j)) ? sample(i, j) : origins_[j];
        }
    }

    /// `block` has the columns from `first` on. Also updates their ranges in `columns`.
    template <class T>
    void add(MatrixView<T> block, Index first, std::span<ColumnSummary> columns) {
        const double* origin = &origins_[first];
        std::vector<double> minima(block.columns, HUGE_VAL);
        std::vector<double> maxima(block.columns, -HUGE_VAL);
        std::vector<double> counts(block.columns);
        std::vector<double> sums(block.columns);
        std::vector<double> squares(block.columns);
        for (Index i = 0; i < block.rows; ++i) {
            for (Index j = 0; j < block.columns; ++j) {
                const auto value = static_cast<double>(block(i, j));
                const double offset = std::isnan(value) ? 0 : value - origin[j];
                minima[j] = std::min(minima[j], value);
                maxima[j] = std::max(maxima[j], value);
                counts[j] += std::isnan(value) ? 0.0 : 1.0;
                sums[j] += offset;
                squares[j] += offset * offset;
            }
        }
        for (Index j = 0; j < block.columns; ++j) {
            ColumnSummary& column = columns[first + j];
            sums_.add(3 * (first + j), std::array{counts[j], sums[j], squares[j]});
            column.minimum = std::min(column.minimum, minima[j]);
            column.maximum = std::max(column.maximum, maxima[j]);
            for (Index i = 0; std::is_floating_point_v<T> && column.whole && i < block.rows; ++i)
                column.whole = !(std::floor(block(i, j)) < block(i, j));
        }
    }

    /// The same for all columns of a block that lacks its zeros.
    void add(const SparseBlock& block, std::span<ColumnSummary> columns) {
        const auto add_copies = [&](Index j, double value, double copies) {
            const double offset = value - origins_[j];
            sums_.add(3 * j, std::array{copies, copies * offset, copies * offset * offset});
            columns[j].minimum = std::min(columns[j].minimum, value);
            columns[j].maximum = std::max(columns[j].maximum, value);
        };
        std::vector<double> zeros(columns.size(), static_cast<double>(block.rows()));
        for (Index at = 0; const double value : block.values.to_vector<double>()) {
            const Index j = block.columns[at++];
            --zeros[j];
            if (!std::isnan(value)) add_copies(j, value, 1);
            if (std::floor(value) < value) columns[j].whole = false;
        }
        for (Index j = 0; j < std::ssize(zeros); ++j) {
            if (zeros[j] > 0) add_copies(j, 0, zeros[j]);
        }
    }

    /// Reduces over the ranks, and completes `columns`.
    void finish(std::vector<ColumnSummary>& columns) {
        sums_.add_other_ranks();
        const auto all_ranks = ranks::all_gather(columns);
        for (Index j = 0, width = std::ssize(columns); j < width; ++j) {
            ColumnSummary& column = columns[j];
            for (Index other = j; other < std::ssize(all_ranks); other += width) {
                column.minimum = std::min(column.minimum, all_ranks[other].minimum);
                column.maximum = std::max(column.maximum, all_ranks[other].maximum);
                column.whole = column.whole && all_ranks[other].whole;
            }
            const double count = sums_[3 * j];
            const double shift = sums_[3 * j + 1] / count;
            column.values = static_cast<Index>(count);
            column.mean = origins_[j] + shift;
            column.deviation = std::sqrt(std::max(sums_[3 * j + 2] / count - shift * shift, 0.0));
        }
    }

private:
    std::vector<double> origins_;
    ExactSums sums_;
};

/// Sets the fields that come from all rows. It is a collective call.
void summarise_rows(const Table& table, MissingPolicy missing, bool mostly_zero, Summary& summary) {
    const RowSource& source = *table.values;
    const auto check = [&](const Array& block, Index first) {
        missing == MissingPolicy::refuse ? require_finite(block, first, table.schema)
                                         : refuse_infinity(block, first, table.schema);
    };
    Moments moments(summary.sample);
    if (mostly_zero) {
        for_each_own_sparse_block(source, [&](Index first, const SparseBlock& block) {
            const auto is_finite = [](double value) { return std::isfinite(value); };
            if (!std::ranges::all_of(block.values.to_vector<double>(), is_finite))
                check(source.block(first, block.rows()), first);
            moments.add(block, summary.columns);
        });
    } else {
        for_each_own_block(source, [&](Index first, const Array& block) {
            check(block, first);
            block.visit_numbers([&](auto values) {
                parallel_ranges(values.columns, 16, [&](Index column, Index count) {
                    moments.add(values.column_range(column, count), column, summary.columns);
                });
            });
        });
    }
    moments.finish(summary.columns);
}

std::vector<double> sorted_observed(std::vector<double> values) {
    std::erase_if(values, [](double value) { return std::isnan(value); });
    const auto zeros = std::erase(values, 0.0);  // of which a wide table mostly consists
    simd_sort(std::span(values));
    values.insert(std::ranges::lower_bound(values, 0.0), zeros, 0.0);
    return values;
}

bool has_common_value(const std::vector<double>& sorted) {
    const Index span = std::max(std::ssize(sorted) / tie_ratio, min_group - 1);
    for (Index i = span; i < std::ssize(sorted); ++i) {
        if (sorted[i] == sorted[i - span]) return true;
    }
    return false;
}

/// Sets the fields that come from the `sample` of a column.
void summarise_sample(const std::vector<double>& sample, std::span<const Index> distinct_rows,
                      ColumnSummary& column) {
    auto values = sorted_observed(sample);
    const auto all = values;
    const Index count = std::ssize(values);
    values.erase(std::unique(values.begin(), values.end()), values.end());
    const Index distinct = std::ssize(values);

    column.low = column.minimum;
    column.high = column.maximum;
    if (distinct >= min_group) {
        const Index trimmed = divide_up(distinct, 100);
        const Index most_rows = divide_up(count, tie_ratio);
        column.low = std::min(values[trimmed], all[most_rows]);
        column.high = std::max(values[distinct - 1 - trimmed], all[count - 1 - most_rows]);
    }

    std::vector<double> spacings;
    for (Index i = 1; i < distinct; ++i) spacings.push_back(values[i] - values[i - 1]);
    simd_sort(std::span(spacings));
    column.typical_spacing =
        spacings.empty() ? column.maximum - column.minimum : spacings[(spacings.size() - 1) / 2];

    column.tied = tie_ratio * distinct <= count;
    if (tie_ratio * (count - distinct) < count) return;  // continuous values
    column.tied = column.tied || has_common_value(sorted_observed(take(sample, distinct_rows)));

    // On a grid, the least spacing recurs: four times, to allow for a few imputed values.
    constexpr double tolerance = 1.001;
    for (std::size_t i = 0; i + 3 < spacings.size() && column.step == 0; ++i) {
        if (spacings[i + 3] < tolerance * spacings[i]) column.step = spacings[i];
    }
}

}  // namespace

Summary summarise(const Table& table, MissingPolicy missing) {
    const RowSource& source = *table.values;
    Summary summary{std::vector<ColumnSummary>(source.columns(), {HUGE_VAL, -HUGE_VAL}), {}};
    const Index size = std::clamp(summary_sample_values / std::max<Index>(source.columns(), 1),
                                  fewest_summary_rows, most_summary_rows);
    const Array sample = sampled(source, Random(0, "summary").subset(source.rows(), size));
    summary.sample = sample.to_matrix();
    // By the values and not by their storage, so that the rounding does not depend on that.
    summarise_rows(table, missing, is_mostly_zero(*rows_of(sample)), summary);

    const auto distinct = distinct_rows(*rows_of(sample), sample.rows());
    summary.distinct_sample_rows = std::ssize(distinct);
    parallel_for(source.columns(), [&](Index j) {
        std::vector<double> values(summary.sample.rows());
        for (Index i = 0; i < std::ssize(values); ++i) values[i] = summary.sample(i, j);
        summarise_sample(values, distinct, summary.columns[j]);
    });

    for (Index j = 0; j < source.columns(); ++j) {
        const ColumnSummary& column = summary.columns[j];
        if (column.values == 0) {
            throw Error("{} has only missing values; leave it out with latent-import --drop",
                        table.schema.describe_column(j));
        }
        const double range = column.maximum - column.minimum;
        if (!column.constant() && !(range > 1e-100 && range < 1e100)) {
            throw Error("{} spans {:.3g}, outside the limits of 1e-100 to 1e100; change its unit",
                        table.schema.describe_column(j), range);
        }
    }
    return summary;
}

bool is_coarse(std::span<const ColumnSummary> columns, std::span<const Index> levels,
               Index distinct_rows) {
    constexpr double cells_per_row = 100;
    double cells = 1;
    for (const ColumnSummary& column : columns) {
        if (!column.constant()) cells *= 1 + (column.high - column.low) / column.typical_spacing;
    }
    for (const Index count : levels) cells *= static_cast<double>(count);
    return !(cells > cells_per_row * static_cast<double>(distinct_rows));
}

}  // namespace latent
