#include "preprocess/missing_values.hpp"

#include <numeric>

#include "table/views.hpp"

namespace latent {

std::vector<bool> nonempty_rows(const Table& table, bool counts) {
    std::vector<Index> empty;
    for_each_own_block(*table.values, [&](Index first, const Array& block) {
        refuse_infinity(block, first, table.schema);
        block.visit_numbers([&](auto values) {
            for (Index i = 0; i < values.rows; ++i) {
                if (is_empty_row(values.row(i), counts)) empty.push_back(first + i);
            }
        });
    });
    std::vector<bool> nonempty(table.values->rows(), true);
    for (const Index row : ranks::all_gather(empty)) nonempty[row] = false;
    return nonempty;
}

Index count_missing(const Table& table) {
    if (table.values->type() < Type::float32) return 0;
    Index count = 0;
    for_each_own_block(*table.values, [&](Index first, const Array& block) {
        refuse_infinity(block, first, table.schema);
        block.visit_numbers([&]<class T>(MatrixView<T> /*values*/) {
            count += std::ranges::count_if(block.as<T>(), [](T x) { return std::isnan(x); });
        });
    });
    const auto counts = ranks::all_gather(std::vector{count});
    return std::reduce(counts.begin(), counts.end());
}

Rows with_means_for_missing(const Rows& rows, const Summary& summary) {
    const auto fill = [columns = summary.columns](const Array& block, Index /*first*/) {
        Matrix<double> values = block.to_matrix();
        for (Index i = 0; i < values.rows(); ++i) {
            for (Index j = 0; j < values.columns(); ++j) {
                if (std::isnan(values(i, j))) values(i, j) = columns[j].mean;
            }
        }
        return Array::of(values.view()).converted(block.type());
    };
    return transformed(rows, rows->type(), rows->columns(), fill);
}

}  // namespace latent
