#pragma once

#include <cmath>
#include <numeric>
#include <optional>

#include "preprocess/summary.hpp"

/// Tables of counts, such as genes in cells or words in documents. A row's total, its library size,
/// mostly reflects sequencing depth or length, so it is divided out as a size factor.
namespace latent {

/// Whether a table looks like counts; share/doc/methods.md states the rule.
bool are_counts(const Summary& summary, Index rows);

/// Positive if the small values lie at or near whole numbers, as counts do after a correction for
/// ambient RNA; negative if they do not, as after normalisation. Each adds or takes about 1.
double whole_number_evidence(const Array& values);

/// How the totals of rows are measured.
struct LibrarySize {
    /// From the rows of the summary's sample.
    static LibrarySize of(const Summary& summary);

    /// A row's total over the typical one. Missing counts are taken to have their usual share.
    template <class T>
    double size_factor(std::span<T> counts) const {
        double total = std::reduce(counts.begin(), counts.end(), 0.0);
        if (std::isnan(total)) total = completed_total({counts.begin(), counts.end()});
        return std::max(total, 1.0) / typical_total;
    }

    double completed_total(const std::vector<double>& counts) const;

    void serialize(auto& archive) { archive(typical_total, shares); }

    double typical_total = 0;      ///< the geometric mean; 0 if the values are not counts
    std::vector<double> shares{};  ///< of each column in the total; empty if they are equal
};

/// That of a table that are_counts(), and has neither images nor categories; else nothing.
std::optional<LibrarySize> library_size_if_counts(const Table& table, const Summary& summary);

/// The standard deviation of the logarithms of the size factors in the summary's sample.
double size_spread(const Summary& summary, const LibrarySize& library_size);

}  // namespace latent
