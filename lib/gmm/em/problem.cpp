#include "gmm/em/problem.hpp"

#include <cmath>

namespace latent::gmm {
namespace {

/// Float32 needs the squares of all distances, large and small, to be in its range.
bool is_in_range(const ColumnSummary& column) {
    return column.typical_spacing > 1e-12 &&
           column.maximum - column.minimum < 1e12 * std::min(1.0, column.typical_spacing);
}

bool survives_float32(const ColumnSummary& column) {
    return 1e-7 * std::max(std::abs(column.low), std::abs(column.high)) < column.typical_spacing;
}

}  // namespace

Problem::Problem(Observations observations, std::vector<ColumnSummary> summaries)
    : data(std::move(observations)), columns(std::move(summaries)), floor(Floor::of(columns)) {
    const bool possible = !data.has_missing && std::ranges::all_of(columns, is_in_range);
    const bool exact = fits_float32(data.rows->type());
    const bool close = exact || std::ranges::all_of(columns, survives_float32);
    arithmetic = possible && exact ? Type::float32 : Type::float64;
    rough_arithmetic = possible && close ? Type::float32 : Type::float64;
}

Problem Problem::roughly() const {
    Problem rough = *this;
    rough.arithmetic = rough_arithmetic;
    return rough;
}

Noise Problem::first_noise() const {
    Noise box{0.05, {}, {}};
    for (const ColumnSummary& column : columns) {
        // One stray value would thin the noise until it took no other.
        const double reach = column.has_outliers() ? column.high - column.low : HUGE_VAL;
        box.low.push_back(std::max(column.minimum, column.low - reach));
        box.high.push_back(std::min(column.maximum, column.high + reach));
    }
    return box;
}

}  // namespace latent::gmm
