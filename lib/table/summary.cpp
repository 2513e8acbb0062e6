#include "table/summary.hpp"

#include <xxhash.h>

#include <cmath>
#include <limits>
#include <set>

#include "base/threads.hpp"
#include "math/random.hpp"

namespace latent {
namespace {

/// Adds a block to the summaries of earlier rows by the update of Chan, Golub and LeVeque. Until
/// the last block, `deviation` holds the sum of squares about the mean.
template <class T>
void add_block(MatrixView<T> block, std::span<ColumnSummary> columns) {
    std::vector<double> origin(block.columns, std::nan(""));
    for (Index j = 0; j < block.columns; ++j) {
        for (Index i = 0; i < block.rows && std::isnan(origin[j]); ++i)
            origin[j] = static_cast<double>(block(i, j));
    }
    std::vector<double> least = origin;
    std::vector<double> most = origin;
    std::vector<double> counts(block.columns);
    std::vector<double> sums(block.columns);
    std::vector<double> squares(block.columns);
    for (Index i = 0; i < block.rows; ++i) {
        for (Index j = 0; j < block.columns; ++j) {
            const auto value = static_cast<double>(block(i, j));
            const double offset = std::isnan(value) ? 0 : value - origin[j];
            least[j] = std::min(least[j], value);
            most[j] = std::max(most[j], value);
            counts[j] += std::isnan(value) ? 0.0 : 1.0;
            sums[j] += offset;
            squares[j] += offset * offset;
        }
    }
    for (Index j = 0; j < block.columns; ++j) {
        ColumnSummary& column = columns[j];
        const double count = counts[j];
        const auto seen = static_cast<double>(column.values);
        if (count == 0) continue;
        column.values += static_cast<Index>(count);
        column.minimum = std::min(column.minimum, least[j]);
        column.maximum = std::max(column.maximum, most[j]);
        const double shift = origin[j] + sums[j] / count - column.mean;
        column.mean += shift * (count / (seen + count));
        column.deviation += squares[j] - sums[j] * sums[j] / count +
                            shift * (seen * count / (seen + count)) * shift;
        for (Index i = 0; std::is_floating_point_v<T> && column.whole && i < block.rows; ++i)
            column.whole = !(std::floor(block(i, j)) < block(i, j));
    }
}

/// Says whether many values are equal.
bool describe_spacing(std::vector<double> values, ColumnSummary& column) {
    std::erase_if(values, [](double value) { return std::isnan(value); });
    const Index count = std::ssize(values);
    std::ranges::sort(values);
    values.erase(std::unique(values.begin(), values.end()), values.end());
    const Index distinct = std::ssize(values);

    const Index stray = divide_up(distinct, 100);
    column.low = distinct < 10 ? column.minimum : values[stray];
    column.high = distinct < 10 ? column.maximum : values[distinct - 1 - stray];

    std::vector<double> gaps;
    for (Index i = 1; i < distinct; ++i) gaps.push_back(values[i] - values[i - 1]);
    std::ranges::sort(gaps);
    column.typical_gap =
        gaps.empty() ? column.maximum - column.minimum : gaps[(gaps.size() - 1) / 2];

    column.tied = 10 * distinct <= count;

    // A grid shows as tied values, and as the same small gap over and over.
    if (10 * distinct > 9 * count) return false;
    for (std::size_t i = 0; i + 3 < gaps.size() && column.step == 0; ++i) {
        if (gaps[i + 3] < 1.001 * gaps[i]) column.step = gaps[i];
    }
    return true;
}

bool has_common_value(std::vector<double> values) {
    std::erase_if(values, [](double value) { return std::isnan(value); });
    std::ranges::sort(values);
    const Index span = std::max<Index>(std::ssize(values) / 10, 9);
    for (Index i = span; i < std::ssize(values); ++i) {
        if (values[i] == values[i - span]) return true;
    }
    return false;
}

}  // namespace

Summary summarise(const Table& table, Gaps gaps) {
    const RowSource& source = *table.values;
    constexpr double infinity = std::numeric_limits<double>::infinity();
    Summary summary{std::vector<ColumnSummary>(source.columns(), {infinity, -infinity}), {}};
    for_each_block(source, [&](Index first, const Array& block) {
        (gaps == Gaps::refuse ? require_finite : refuse_infinity)(block, first, table.schema);
        block.visit_numbers([&](auto values) {
            parallel_ranges(values.columns, 16, [&](Index column, Index count) {
                add_block(values.column_range(column, count),
                          std::span(summary.columns).subspan(column, count));
            });
        });
    });

    const Array sample = gathered(source, Random(0, "summary").subset(source.rows(), 2048));
    summary.sample = sample.to_matrix();
    const auto unlike = distinct_rows(*rows_of(sample), sample.rows());
    summary.distinct_sample_rows = std::ssize(unlike);
    parallel_for(source.columns(), [&](Index j) {
        std::vector<double> values(summary.sample.rows());
        for (Index i = 0; i < std::ssize(values); ++i) values[i] = summary.sample(i, j);
        ColumnSummary& column = summary.columns[j];
        if (describe_spacing(values, column) && !column.tied)
            column.tied = has_common_value(take(values, unlike));
    });

    for (Index j = 0; j < source.columns(); ++j) {
        ColumnSummary& column = summary.columns[j];
        if (column.values == 0) {
            throw Error("{} has nothing but gaps; leave it out with latent-import --drop",
                        table.schema.describe_column(j));
        }
        const double range = column.maximum - column.minimum;
        if (!column.constant() && !(range > 1e-100 && range < 1e100)) {
            throw Error("{} spans {:.3g}, outside the limits of 1e-100 to 1e100; change its unit",
                        table.schema.describe_column(j), range);
        }
        column.deviation = std::sqrt(column.deviation / static_cast<double>(column.values));
    }
    return summary;
}

std::uint64_t fingerprint(std::span<float> values) {
    for (float& value : values) value += 0.F;  // −0 becomes 0
    return XXH64(values.data(), values.size_bytes(), 0);
}

std::vector<std::uint64_t> row_fingerprints(const RowSource& source) {
    std::vector<std::uint64_t> prints;
    std::vector<float> row(source.columns());
    for_each_block(source, [&](Index /*first*/, const Array& block) {
        for (Index i = 0; i < block.rows(); ++i) {
            block.read(i, MatrixView<float>{row.data(), 1, source.columns()});
            prints.push_back(fingerprint(row));
        }
    });
    return prints;
}

std::vector<Index> distinct_rows(const RowSource& source, Index limit) {
    std::set<std::uint64_t> seen;
    std::vector<Index> rows;
    std::vector<double> row(source.columns());
    for (Index first = 0; first < source.rows(); first += 256) {
        const Array block = source.block(first, std::min<Index>(256, source.rows() - first));
        for (Index i = 0; i < block.rows(); ++i) {
            block.read(i, MatrixView<double>{row.data(), 1, source.columns()});
            for (double& value : row) value = std::isnan(value) ? HUGE_VAL : value + 0.0;  // −0 too
            if (seen.insert(XXH64(row.data(), std::span(row).size_bytes(), 0)).second)
                rows.push_back(first + i);
            if (std::ssize(rows) == limit) return rows;
        }
    }
    return rows;
}

}  // namespace latent
