#include "preprocess/library_size.hpp"

#include <numbers>

namespace latent {

bool are_counts(const Summary& summary, Index rows) {
    constexpr Index min_columns = 20;         // with fewer, a row's total is no size factor
    constexpr double min_dispersion = 0.8;    // variance over mean: Poisson's 1, less noise
    constexpr double largest_logarithm = 14;  // of counts per million
    constexpr double min_evidence = 10;
    constexpr double max_expected_twos = 3;  // in a 0/1 column, if it were a Poisson count
    constexpr double near_largest = 0.9;
    const double largest = std::ranges::max(summary.columns, {}, &ColumnSummary::maximum).maximum;
    Index varying = 0;
    Index beyond_one = 0;
    Index indicators = 0;  // 0/1 columns that are too full to be Poisson counts
    Index at_ceiling = 0;  // like grey levels, ratings and percentages
    Index poisson_like = 0;
    double total = 0;
    double largest_mean = 0;
    for (const ColumnSummary& column : summary.columns) {
        if (column.minimum < 0) return false;
        if (column.constant()) continue;
        ++varying;
        total += column.mean;
        largest_mean = std::max(largest_mean, column.mean);
        beyond_one += column.maximum > 1;
        const double expected_twos = static_cast<double>(rows) * column.mean * column.mean / 2;
        indicators += column.maximum == 1 && expected_twos > max_expected_twos;
        at_ceiling += column.maximum >= near_largest * largest;
        poisson_like += column.deviation * column.deviation >= min_dispersion * column.mean &&
                        column.maximum - column.mean > column.mean - column.minimum;
    }
    // Such as an age among ratings: the total is then that column, and no size factor.
    if (2 * largest_mean > total) return false;
    if (varying < min_columns || 10 * beyond_one < varying || 10 * indicators >= varying ||
        4 * at_ceiling >= varying || 4 * poisson_like < 3 * varying)
        return false;
    if (std::ranges::all_of(summary.columns, &ColumnSummary::whole)) return true;
    return largest > largest_logarithm &&
           whole_number_evidence(Array::of(summary.sample.view())) >= min_evidence;
}

// The mean of cos 2πx is 1 for whole numbers, and 0 if the fractions are uniform.
double whole_number_evidence(const Array& values) {
    constexpr double largest_small = 4.5;  // a correction by a factor moves larger counts anywhere
    constexpr double min_cosine = 0.25;
    double excess = 0;
    values.visit_numbers([&](auto rows) {
        for (Index i = 0; i < rows.rows; ++i) {
            for (const double value : rows.row(i)) {
                if (!(value > 0 && value < largest_small)) continue;
                // Values near 0 are no evidence: normalised ones are often tiny.
                const double cosine = value < 0.5 ? 0 : std::cos(2 * std::numbers::pi * value);
                excess += cosine - min_cosine;
            }
        }
    });
    return excess;
}

LibrarySize LibrarySize::of(const Summary& summary) {
    LibrarySize result{1};
    double total = 0;
    for (const ColumnSummary& column : summary.columns) total += column.mean;
    for (const ColumnSummary& column : summary.columns)
        result.shares.push_back(column.mean / total);
    double log_sum = 0;
    for (Index i = 0; i < summary.sample.rows(); ++i)
        log_sum += std::log(result.size_factor(summary.sample.row(i)));
    result.typical_total = std::exp(log_sum / static_cast<double>(summary.sample.rows()));
    return result;
}

double LibrarySize::completed_total(const std::vector<double>& counts) const {
    double total = 0;
    double share = 0;
    for (std::size_t j = 0; j < counts.size(); ++j) {
        if (std::isnan(counts[j])) continue;
        total += counts[j];
        share += shares.empty() ? 1 / static_cast<double>(counts.size()) : shares[j];
    }
    return share > 0 ? total / share : total;
}

std::optional<LibrarySize> library_size_if_counts(const Table& table, const Summary& summary) {
    const bool counts = table.schema.image_shape.empty() && table.schema.levels.empty() &&
                        are_counts(summary, table.values->rows());
    return counts ? std::optional(LibrarySize::of(summary)) : std::nullopt;
}

double size_spread(const Summary& summary, const LibrarySize& library_size) {
    double squares = 0;
    for (Index i = 0; i < summary.sample.rows(); ++i)
        squares += std::pow(std::log(library_size.size_factor(summary.sample.row(i))), 2);
    return std::sqrt(squares / static_cast<double>(summary.sample.rows()));
}

}  // namespace latent
