#pragma once

#include "preprocess/summary.hpp"
#include "profile/column_store.hpp"

namespace latent::profile {

/// Sums over the rows and the columns of a table, from its values that are not zero. They tell
/// whether it holds counts, and the library size of each row if it does.
class TableTotals {
public:
    explicit TableTotals(const Table& table);

    /// Takes whole rows. An infinite value is an Error.
    void add(std::span<const Nonzero> values);

    bool has_negative_values() const;
    /// By the rule of are_counts().
    bool look_like_counts() const;

    double of_row(Index row) const { return rows_[row]; }
    /// Among the rows that are not empty.
    double median_of_rows() const;

private:
    struct Column {
        Index nonzero = 0;
        Index missing = 0;
        double minimum = HUGE_VAL;
        double maximum = -HUGE_VAL;
        double sum = 0;
        double squares = 0;
        bool whole = true;
    };

    const Schema& schema_;
    std::vector<float> rows_;
    std::vector<Column> columns_;
    std::vector<double> first_values_;
};

}  // namespace latent::profile
