#pragma once

#include <span>
#include <vector>

#include "math/record.hpp"

/// The distributions of single columns.
namespace latent {

/// A non-decreasing function through the knots (x, y). Its end segments go on for ever, and with
/// one knot it is constant.
struct PiecewiseLinear {
    double operator()(double at) const;
    double inverse(double at) const;

    static Record save(std::span<const PiecewiseLinear> functions);
    static std::vector<PiecewiseLinear> load(const Record& record, Index count);

    std::vector<double> x;
    std::vector<double> y;
};

/// The observed values of a column, ascending, with their sample weights.
struct SortedColumn {
    SortedColumn(MatrixView<const double> rows, Index column, std::span<const double> row_weights);

    Index size() const { return std::ssize(values); }
    /// The probability that two of the values are equal.
    double tie_probability() const;

    std::vector<double> values;
    std::vector<double> weights;
};

/// From values to roughly normal scores. No knot depends on the value of a single row.
PiecewiseLinear normal_scores(const SortedColumn& column);

/// From probabilities to values, with about `knots` knots. It is flat at a value that many rows
/// share, and jumps over the empty range beside it. The column must have a value.
PiecewiseLinear quantile_function(const SortedColumn& column, Index knots);

/// A quantile function of that many `rows`, without the extreme values and with the other knots
/// moved off the values, except for those that several rows share.
PiecewiseLinear redacted_quantiles(const PiecewiseLinear& quantiles, Index rows);

/// The numbers that a column is rounded to: the multiples of `units` / 10^`decimals`.
struct DecimalGrid {
    static constexpr int max_decimals = 9;

    /// The coarsest one that holds `values`, which were stored as `type`.
    static DecimalGrid of(std::span<const double> values, Type type);

    double step() const;
    /// With so many steps in a column's range, rounding adds about 1% of its variance to an error.
    bool is_fine(double range) const { return range >= 20 * step(); }
    double rounded(double value) const;
    /// Rounds only if that removes no more than the error of arithmetic.
    double snapped(double value) const;

    double units = 0;  ///< 0 if the column is not rounded
    double decimals = 0;
};

}  // namespace latent
