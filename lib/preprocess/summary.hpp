#pragma once

#include <vector>

#include "table/table.hpp"

namespace latent {

struct ColumnSummary {
    // From all rows:
    double minimum;
    double maximum;
    Index values = 0;  ///< that are not gaps
    double mean = 0;
    double deviation = 0;
    bool whole = true;  ///< every value is an integer

    // From the sample:
    double step = 0;  ///< the grid to which values were rounded; 0 if there is none
    /// It has few values, or one that a tenth of the rows share without being copies of each other.
    bool tied = false;
    double typical_spacing = 0;  ///< the median distance between neighbouring distinct values
    double low = 0;              ///< nearly the least distinct value: not swayed by a stray one
    double high = 0;

    /// Whether a few values lie ten times as far out as the rest spread.
    bool has_outliers() const {
        return std::max(maximum - high, low - minimum) > 10 * (high - low);
    }
    bool constant() const { return minimum == maximum; }
    /// The variance that rounding adds, below which no model of the column can be trusted.
    double rounding_variance() const { return step * step / 12; }
};

/// What a model needs to know about a table before fitting it.
struct Summary {
    std::vector<ColumnSummary> columns;
    Matrix<double> sample;  ///< some rows, or all of a small table; the same for every seed
    Index distinct_sample_rows = 0;
};

enum class MissingPolicy { refuse, allow };

/// Refuses a table with infinities, or with values whose squares float64 cannot hold.
Summary summarise(const Table& table, MissingPolicy gaps = MissingPolicy::refuse);

/// A hash of each row's values as float32, whatever type they are stored in.
std::vector<std::uint64_t> row_hashes(const RowSource& source);
/// The same for one row.
std::uint64_t row_hash(std::span<float> values);

/// A hash of all the numbers as they are stored, in hexadecimal.
std::string checksum(const RowSource& source);

/// The first row of each of the first `limit` distinct kinds.
std::vector<Index> distinct_rows(const RowSource& source, Index limit);

}  // namespace latent
