#pragma once

#include <vector>

#include "table/table.hpp"

namespace latent {

struct ColumnSummary {
    // From all rows:
    double minimum;
    double maximum;
    Index values = 0;  ///< the number that are not missing
    double mean = 0;
    double deviation = 0;
    bool whole = true;  ///< every value is an integer

    // From the sample:
    double step = 0;  ///< the rounding step, if the values lie on a grid; else 0
    /// It has few distinct values, or one that a tenth of the distinct rows share.
    bool tied = false;
    double typical_spacing = 0;  ///< the median distance between neighbouring distinct values
    /// The trimmed range: that of the distinct values, without the outer 1% at each end, but
    /// never without more than a tenth of the rows there.
    double low = 0;
    double high = 0;

    /// A value that lies further than this outside the trimmed range is an outlier.
    double outlier_margin() const { return 10 * (high - low); }
    bool has_outliers() const { return std::max(maximum - high, low - minimum) > outlier_margin(); }
    bool constant() const { return minimum == maximum; }
    /// The variance that rounding adds: a floor for any model of the column.
    double rounding_variance() const { return step * step / 12; }
};

/// The column statistics that a model needs before fitting.
struct Summary {
    std::vector<ColumnSummary> columns;
    Matrix<double> sample;  ///< some rows, or all of a small table; the same for every seed
    Index distinct_sample_rows = 0;
};

/// Whether the `columns`, and categorical ones with that many `levels`, have so few combinations of
/// values that different rows would share them. If not, a repeated row is a copy, and no further
/// evidence of a cluster.
bool is_coarse(std::span<const ColumnSummary> columns, std::span<const Index> levels,
               Index distinct_rows);

enum class MissingPolicy { refuse, allow };

/// Refuses a table with infinities, or with values whose squares float64 cannot hold.
Summary summarise(const Table& table, MissingPolicy missing = MissingPolicy::refuse);

}  // namespace latent
