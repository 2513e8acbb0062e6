#include "preprocess/support.hpp"

#include "preprocess/missing_values.hpp"

namespace latent {

std::vector<Support> Support::of(const Summary& summary, Type type) {
    std::vector<Support> columns;
    for (const ColumnSummary& column : summary.columns) {
        const auto values = observed_values(summary.sample.view(), std::ssize(columns));
        const double margin = column.outlier_margin();
        columns.push_back({column.minimum < column.low - margin ? column.low : column.minimum,
                           column.maximum > column.high + margin ? column.high : column.maximum,
                           DecimalGrid::of(values, type)});
    }
    return columns;
}

void Support::save(std::span<const Support> columns, Record& stage) {
    if (columns.empty()) return;
    std::vector<double> numbers;
    for (const auto& [low, high, grid] : columns)
        numbers.insert(numbers.end(), {low, high, grid.units, grid.decimals});
    stage.arrays["support"] = Array::of(numbers).reshaped({std::ssize(columns), 4});
}

std::vector<Support> Support::load(const Record& stage, Index width) {
    if (!stage.arrays.contains("support")) return {};
    const Matrix<double> numbers = stage.matrix("support", width, 4);
    std::vector<Support> columns;
    for (Index j = 0; j < width; ++j) {
        if (numbers(j, 0) > numbers(j, 1)) throw Error("array support has an empty range");
        columns.push_back({numbers(j, 0), numbers(j, 1), {numbers(j, 2), numbers(j, 3)}});
    }
    return columns;
}

}  // namespace latent
