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
        const auto compute = [&](Index start, const Array& block) {
            const auto out = result.as<double>().subspan(start - first);
            block.visit_numbers([&]<class T>(MatrixView<T> rows) {
                for (Index i = 0; i < rows.rows; ++i)
                    out[i] = statistic_of_row(rows.row(i), statistic);
            });
        };
        for_each_block(*values, {first, count}, block_rows(values->columns()), compute);
        return result;
    });
}

}  // namespace latent
