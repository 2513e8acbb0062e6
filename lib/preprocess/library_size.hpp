#pragma once

#include <cmath>
#include <numeric>

#include "preprocess/summary.hpp"
#include "table/row_source.hpp"

/// Tables of counts, such as genes in cells or words in documents. A row's total, its library size,
/// mostly reflects sequencing depth or length, so it is divided out as a size factor.
namespace latent {

/// Whether a table looks like counts; share/doc/methods.md states the rule.
bool are_counts(const Summary& summary, Index rows);

/// The log-normal distribution of the rows' totals.
struct LibrarySize {
    double typical_total;  ///< the geometric mean
    double spread;         ///< the standard deviation of the logarithm
};

LibrarySize measure_library_size(const Summary& summary);

template <class T>
double size_factor(std::span<T> counts, double typical_total) {
    return std::max(std::reduce(counts.begin(), counts.end(), 0.0), 1.0) / typical_total;
}

/// log(1 + count / size factor)
template <class T>
void log_normalise(std::span<T> counts, double typical_total, float* out) {
    const double inverse = 1 / size_factor(counts, typical_total);
    for (const double count : counts)
        *out++ = count > 0 ? std::log(static_cast<float>(1 + count * inverse)) : 0;
}

/// A lazy view that does so for every row.
Rows log_normalised(const Rows& counts, double typical_total);

}  // namespace latent
