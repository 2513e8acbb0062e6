#include "preprocess/summary.hpp"

#include <xxhash.h>

#include <array>
#include <cmath>
#include <limits>
#include <set>

#include "math/exact_sums.hpp"
#include "math/random.hpp"
#include "parallel/parallel_for.hpp"

namespace latent {
namespace {

/// The count of each column's values, and the sums of their offsets from an origin and of the
/// squares of those. The origin is one of the values, so that little cancels.
class Moments {
public:
    explicit Moments(const Matrix<double>& sample)
        : origins_(sample.columns()), sums_(3 * sample.columns()) {
        for (Index i = sample.rows() - 1; i >= 0; --i) {
            for (Index j = 0; j < sample.columns(); ++j)
                origins_[j] = std::isfinite(sample(i, j)) ? sample(i, j) : origins_[j];
        }
    }

    /// `block` has the columns from `first` on. It widens their ranges in `columns` too.
    template <class T>
    void add(MatrixView<T> block, Index first, std::span<ColumnSummary> columns) {
        const double* origin = &origins_[first];
        std::vector<double> least(block.columns, HUGE_VAL);
        std::vector<double> most(block.columns, -HUGE_VAL);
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
            ColumnSummary& column = columns[first + j];
            sums_.add(3 * (first + j), std::array{counts[j], sums[j], squares[j]});
            column.minimum = std::min(column.minimum, least[j]);
            column.maximum = std::max(column.maximum, most[j]);
            for (Index i = 0; std::is_floating_point_v<T> && column.whole && i < block.rows; ++i)
                column.whole = !(std::floor(block(i, j)) < block(i, j));
        }
    }

    /// Completes `columns`, with what the other ranks have seen.
    void finish(std::vector<ColumnSummary>& columns) {
        sums_.add_other_ranks();
        const auto everyones = ranks::all_gather(columns);
        for (Index j = 0, width = std::ssize(columns); j < width; ++j) {
            ColumnSummary& column = columns[j];
            for (Index other = j; other < std::ssize(everyones); other += width) {
                column.minimum = std::min(column.minimum, everyones[other].minimum);
                column.maximum = std::max(column.maximum, everyones[other].maximum);
                column.whole = column.whole && everyones[other].whole;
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
    column.typical_spacing =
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

Summary summarise(const Table& table, MissingPolicy gaps) {
    const RowSource& source = *table.values;
    constexpr double infinity = std::numeric_limits<double>::infinity();
    Summary summary{std::vector<ColumnSummary>(source.columns(), {infinity, -infinity}), {}};
    const Array sample = gathered(source, Random(0, "summary").subset(source.rows(), 2048));
    summary.sample = sample.to_matrix();

    Moments moments(summary.sample);
    for_each_own_block(source, [&](Index first, const Array& block) {
        gaps == MissingPolicy::refuse ? require_finite(block, first, table.schema)
                                      : refuse_infinity(block, first, table.schema);
        block.visit_numbers([&](auto values) {
            parallel_ranges(values.columns, 16, [&](Index column, Index count) {
                moments.add(values.column_range(column, count), column, summary.columns);
            });
        });
    });
    moments.finish(summary.columns);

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
        const ColumnSummary& column = summary.columns[j];
        if (column.values == 0) {
            throw Error("{} has nothing but gaps; leave it out with latent-import --drop",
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

std::uint64_t row_hash(std::span<float> values) {
    for (float& value : values) value += 0.F;  // −0 becomes 0
    return XXH64(values.data(), values.size_bytes(), 0);
}

std::vector<std::uint64_t> row_hashes(const RowSource& source) {
    std::vector<std::uint64_t> prints;
    std::vector<float> row(source.columns());
    for_each_own_block(source, [&](Index /*first*/, const Array& block) {
        for (Index i = 0; i < block.rows(); ++i) {
            block.read(i, MatrixView<float>{row.data(), 1, source.columns()});
            prints.push_back(row_hash(row));
        }
    });
    return ranks::all_gather(std::move(prints));
}

std::string checksum(const RowSource& source) {
    std::vector<std::uint64_t> hashes;
    for_each_own_block(source, [&](Index /*first*/, const Array& block) {
        hashes.push_back(XXH3_64bits(block.bytes().data(), block.bytes().size()));
    });
    return Record{{{"type", name_of(source.type())}},
                  {{"blocks", Array::of(ranks::all_gather(std::move(hashes)))}}}
        .checksum();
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
