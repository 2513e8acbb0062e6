#include "preprocess/library_size.hpp"

#include "table/views.hpp"

namespace latent {

bool are_counts(const Summary& summary, Index rows) {
    constexpr Index min_columns = 20;       // with fewer, a row's total is no size factor
    constexpr double min_dispersion = 0.8;  // variance over mean: Poisson's 1, less noise
    const double largest = std::ranges::max(summary.columns, {}, &ColumnSummary::maximum).maximum;
    Index varying = 0;
    Index beyond_one = 0;
    Index indicators = 0;  // 0/1 columns in which a Poisson count would have had over three 2s
    Index at_ceiling = 0;  // like grey levels, ratings and percentages
    Index poisson_like = 0;
    for (const ColumnSummary& column : summary.columns) {
        if (!column.whole || column.minimum < 0) return false;
        if (column.constant()) continue;
        ++varying;
        beyond_one += column.maximum > 1;
        indicators +=
            column.maximum == 1 && static_cast<double>(rows) * column.mean * column.mean / 2 > 3;
        at_ceiling += column.maximum >= 0.9 * largest;
        poisson_like += column.deviation * column.deviation >= min_dispersion * column.mean &&
                        column.maximum - column.mean > column.mean - column.minimum;
    }
    return varying >= min_columns && 10 * beyond_one >= varying && 10 * indicators < varying &&
           4 * at_ceiling < varying && 4 * poisson_like >= 3 * varying;
}

LibrarySize measure_library_size(const Summary& summary) {
    const auto rows = static_cast<double>(summary.sample.rows());
    double mean = 0;
    double square = 0;
    for (Index i = 0; i < summary.sample.rows(); ++i) {
        const double log_total = std::log(size_factor(summary.sample.row(i), 1));
        mean += log_total / rows;
        square += log_total * log_total / rows;
    }
    return {std::exp(mean), std::sqrt(std::max(square - mean * mean, 0.0))};
}

Rows log_normalised(const Rows& counts, double typical_total) {
    const auto normalise = [typical_total](const Array& block, Index /*first*/) {
        Array result(Type::float32, block.shape());
        block.visit_numbers([&](auto values) {
            for (Index i = 0; i < values.rows; ++i)
                log_normalise(values.row(i), typical_total, &result.matrix<float>()(i, 0));
        });
        return result;
    };
    return transformed(counts, Type::float32, counts->columns(), normalise);
}

}  // namespace latent
