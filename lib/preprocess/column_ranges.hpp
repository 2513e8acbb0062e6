#pragma once

#include <optional>

#include "base/progress.hpp"
#include "table/table.hpp"

namespace latent {

/// Where nearly all training rows lay in each column, so that a model can tell when new rows come
/// in other units or from another population. No bound is a value of just one row.
class ColumnRanges {
public:
    explicit ColumnRanges(const RowSource& training);
    /// Those of a stage, if it has them.
    static std::optional<ColumnRanges> load(const Record& stage);
    void save(Record& stage) const;

    /// Warns of the columns in which most rows of `table` lie outside, and not by chance.
    void check(const Table& table, const std::string& name, Progress& progress) const;

private:
    ColumnRanges() = default;
    bool is_outside(Index column, std::span<const double> values) const;

    std::vector<double> low_;  // NaN where the column had too few values
    std::vector<double> high_;
    Index rows_ = 0;  // that they were made from
};

}  // namespace latent
