#include "table/summary.hpp"

#include <xxhash.h>

#include <cmath>
#include <limits>
#include <set>

#include "base/threads.hpp"
#include "math/random.hpp"

namespace latent {
namespace {

/// Adds a block to the summaries of `seen` earlier rows by the update of Chan, Golub and LeVeque.
/// Until the last block, `deviation` holds the sum of squares about the mean.
template <class T>
void add_block(MatrixView<T> block, double seen, std::span<ColumnSummary> columns) {
    const auto count = static_cast<double>(block.rows);
    const auto first_row = block.row(0);
    std::vector<double> origin(first_row.begin(), first_row.end());
    std::vector<double> least = origin;
    std::vector<double> most = origin;
    std::vector<double> sums(block.columns);
    std::vector<double> squares(block.columns);
    for (Index i = 0; i < block.rows; ++i) {
        for (Index j = 0; j < block.columns; ++j) {
            const auto value = static_cast<double>(block(i, j));
            least[j] = std::min(least[j], value);
            most[j] = std::max(most[j], value);
            sums[j] += value - origin[j];
            squares[j] += (value - origin[j]) * (value - origin[j]);
        }
    }
    for (Index j = 0; j < block.columns; ++j) {
        ColumnSummary& column = columns[j];
        column.minimum = std::min(column.minimum, least[j]);
        column.maximum = std::max(column.maximum, most[j]);
        const double shift = origin[j] + sums[j] / count - column.mean;
        column.mean += shift * (count / (seen + count));
        column.deviation += squares[j] - sums[j] * sums[j] / count +
                            shift * (seen * count / (seen + count)) * shift;
        for (Index i = 0; std::is_floating_point_v<T> && column.whole && i < block.rows; ++i) {
            column.whole = std::floor(block(i, j)) == block(i, j);
        }
    }
}

void describe_spacing(std::vector<double> values, ColumnSummary& column) {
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

    // A grid shows as tied values, and as the same small gap over and over.
    if (10 * distinct > 9 * count) return;
    for (std::size_t i = 0; i + 3 < gaps.size() && column.step == 0; ++i) {
        if (gaps[i + 3] < 1.001 * gaps[i]) column.step = gaps[i];
    }
}

}  // namespace

Summary summarise(const Table& table) {
    const RowSource& source = *table.values;
    constexpr double infinity = std::numeric_limits<double>::infinity();
    Summary summary{std::vector<ColumnSummary>(source.columns(), {infinity, -infinity}), {}};
    for_each_block(source, [&](Index first, const Array& block) {
        require_finite(block, first, table.schema);
        block.visit_numbers([&](auto values) {
            parallel_ranges(values.columns, 16, [&](Index column, Index count) {
                add_block(values.column_range(column, count), static_cast<double>(first),
                          std::span(summary.columns).subspan(column, count));
            });
        });
    });

    summary.sample = take(source, Random(0, "summary").subset(source.rows(), 2048));
    parallel_for(source.columns(), [&](Index j) {
        std::vector<double> values(summary.sample.rows());
        for (Index i = 0; i < std::ssize(values); ++i) values[i] = summary.sample(i, j);
        describe_spacing(std::move(values), summary.columns[j]);
    });

    for (Index j = 0; j < source.columns(); ++j) {
        ColumnSummary& column = summary.columns[j];
        const double range = column.maximum - column.minimum;
        if (!column.constant() && !(range > 1e-100 && range < 1e100)) {
            throw Error("{} spans {:.3g}, outside the limits of 1e-100 to 1e100; change its unit",
                        table.schema.describe_column(j), range);
        }
        column.deviation = std::sqrt(column.deviation / static_cast<double>(source.rows()));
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
    std::set<std::vector<double>> seen;
    std::vector<Index> rows;
    for (Index first = 0; first < source.rows(); first += 256) {
        const auto block =
            source.block(first, std::min<Index>(256, source.rows() - first)).to_matrix();
        for (Index i = 0; i < block.rows(); ++i) {
            if (seen.emplace(block.row(i).begin(), block.row(i).end()).second)
                rows.push_back(first + i);
            if (std::ssize(rows) == limit) return rows;
        }
    }
    return rows;
}

}  // namespace latent
