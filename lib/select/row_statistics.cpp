#include "select/row_statistics.hpp"

#include <cmath>

#include "table/views.hpp"

namespace latent {
namespace {

template <class T>
double statistic_of_row(std::span<T> row, RowStatistic statistic) {
    double sum = 0;
    for (const T cell : row) {
        const auto value = static_cast<double>(cell);
        if (value != 0 && !std::isnan(value)) sum += statistic == RowStatistic::total ? value : 1;
    }
    return sum;
}

}  // namespace

Rows row_statistic(const Rows& values, RowStatistic statistic) {
    return lazy_rows(Type::float64, {values->rows()}, [=](Index first, Index count) {
        Array result(Type::float64, {count, 1});
        const auto out = result.as<double>();
        const auto of_dense = [&](Index start, const Array& block) {
            block.visit_numbers([&](auto rows) {
                for (Index i = 0; i < rows.rows; ++i)
                    out[start - first + i] = statistic_of_row(rows.row(i), statistic);
            });
        };
        const auto of_sparse = [&](Index start, const SparseBlock& block) {
            const auto numbers = block.values.to_vector<double>();
            for (Index i = 0; i < block.rows(); ++i) {
                const auto [at, size] = block.row(i);
                out[start - first + i] =
                    statistic_of_row(std::span(numbers).subspan(at, size), statistic);
            }
        };
        values->is_sparse()
            ? for_each_sparse_block(*values, {first, count}, of_sparse)
            : for_each_block(*values, {first, count}, block_rows(values->columns()), of_dense);
        return result;
    });
}

}  // namespace latent
