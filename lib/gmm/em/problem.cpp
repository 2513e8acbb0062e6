#include "gmm/em/problem.hpp"

#include <cmath>

namespace latent::gmm {
namespace {

/// Float32 needs the squares of all distances, large and small, to be in its range.
bool is_in_range(const ColumnSummary& column) {
    return column.typical_spacing > 1e-12 &&
           column.maximum - column.minimum < 1e12 * std::min(1.0, column.typical_spacing);
}

/// Whether rounding to float32 keeps neighbouring values distinct.
bool survives_float32(const ColumnSummary& column) {
    return 1e-7 * std::max(std::abs(column.low), std::abs(column.high)) < column.typical_spacing;
}

}  // namespace

Problem::Problem(Observations observations, std::vector<ColumnSummary> summaries,
                 std::vector<Index> level_counts)
    : data(std::move(observations)),
      columns(std::move(summaries)),
      levels(std::move(level_counts)),
      floor(VarianceFloor::of(columns)) {
    const bool possible = std::ranges::all_of(columns, is_in_range);
    const bool exact = fits_float32(data.rows->type());
    const bool close = exact || std::ranges::all_of(columns, survives_float32);
    arithmetic = possible && exact && !data.has_missing ? Type::float32 : Type::float64;
    search_arithmetic = possible && close ? Type::float32 : Type::float64;
}

Problem Problem::in_search_arithmetic() const {
    Problem result = *this;
    result.arithmetic = search_arithmetic;
    return result;
}

Noise Problem::initial_noise() const {
    constexpr double initial_weight = 0.05;
    Noise box{initial_weight, {}, {}};
    for (const ColumnSummary& column : columns) {
        // One extreme outlier would make the density too low to take any other.
        const double reach = column.has_outliers() ? column.high - column.low : HUGE_VAL;
        box.low.push_back(std::max(column.minimum, column.low - reach));
        box.high.push_back(std::min(column.maximum, column.high + reach));
    }
    return box;
}

}  // namespace latent::gmm
