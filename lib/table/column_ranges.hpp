#pragma once

#include <optional>

#include "base/progress.hpp"
#include "table/table.hpp"

namespace latent {

/// Where nearly all training rows lay in each column, so that a model can tell when new rows come
/// in other units or from another population. A bound is the mean of several rows, not one's value.
class ColumnRanges {
public:
    /// None for a table of very few rows.
    static std::optional<ColumnRanges> of(const RowSource& training);
    /// Those of a stage, if it has them.
    static std::optional<ColumnRanges> load(const Record& stage);
    void save(Record& stage) const;

    /// Warns of the columns in which most rows of `table` lie outside, and not by chance.
    void check(const Table& table, const std::string& name, Progress& progress) const;

private:
    bool is_outside(Index column, std::span<const double> values) const;

    std::vector<double> low_;  // NaN where the column had too few values
    std::vector<double> high_;
    double outside_ = 0;  // about the share of ordinary rows that fall outside
};

}  // namespace latent
