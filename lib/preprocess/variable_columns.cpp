#include "preprocess/variable_columns.hpp"

#include <cmath>
#include <map>

#include "math/exact_sums.hpp"
#include "parallel/parallel_for.hpp"

namespace latent {
namespace {

/// Of the negative binomial that stands for technical noise.
constexpr double technical_inverse_dispersion = 100;

/// Calls `work(row, its total, its columns, its counts)` for the rows with a total above 0. The
/// counts are those that are not zero, and may be missing.
void for_each_counted_row(const RowSource& counts, const auto& work) {
    for_each_own_sparse_block(counts, [&](Index first, const SparseBlock& block) {
        const auto numbers = block.values.to_vector<double>();
        for (Index i = 0; i < block.rows(); ++i) {
            const auto [at, size] = block.row(i);
            const auto values = std::span(numbers).subspan(at, size);
            double total = 0;
            for (const double value : values) total += value > 0 ? value : 0;
            if (total > 0)
                work(first + i, total, std::span(block.columns).subspan(at, size), values);
        }
    });
}

Index batch_of(std::span<const Index> batches, Index row) {
    return batches.empty() ? 0 : batches[row];
}

/// Each column's share in the totals of the rows of a batch that have it.  → [batches × columns]
Matrix<double> shares_by_batch(const RowSource& counts, std::span<const Index> batches) {
    Matrix<double> shares(batches.empty() ? 1 : std::ranges::max(batches) + 1, counts.columns());
    ExactSums totals(shares.rows());
    ExactSums sums(std::ssize(shares.values()));
    ExactSums lacking(std::ssize(shares.values()));  // the totals of rows whose count is missing
    for_each_counted_row(counts, [&](Index row, double total, auto columns, auto values) {
        totals.add(batch_of(batches, row), total);
        for (std::size_t k = 0; k < values.size(); ++k) {
            const Index at = batch_of(batches, row) * counts.columns() + columns[k];
            std::isnan(values[k]) ? lacking.add(at, total) : sums.add(at, values[k]);
        }
    });
    for (ExactSums* each : {&totals, &sums, &lacking}) each->add_other_ranks();
    for (Index at = 0; at < std::ssize(shares.values()); ++at)
        shares.values()[at] = sums[at] / (totals[at / counts.columns()] - lacking[at]);
    return shares;
}

}  // namespace

// Every count is first taken as zero, whose residual is the same for all rows of one batch and
// total. Only the other counts are then visited one by one.
std::vector<Index> variable_columns(const RowSource& counts, std::span<const Index> batches,
                                    Index count) {
    const Index width = counts.columns();
    const Matrix<double> shares = shares_by_batch(counts, batches);
    // A squared residual is clipped at the rows of a batch, so that no single row decides.
    const double clip = static_cast<double>(counts.rows()) / static_cast<double>(shares.rows());
    const auto squared_residual = [&](double value, double mean) {
        const double variance = mean + mean * mean / technical_inverse_dispersion;
        return mean > 0 ? std::min((value - mean) * (value - mean) / variance, clip) : 0;
    };

    ExactSums squares(width);
    ExactSums observed(width);
    std::map<std::pair<Index, double>, double> alike;  // the number of rows, by batch and total
    for_each_counted_row(counts, [&](Index row, double total, auto columns, auto values) {
        const Index batch = batch_of(batches, row);
        ++alike[{batch, total}];
        for (Index k = 0; const Index j : columns) {
            const double value = values[k++];
            const double mean = total * shares(batch, j);
            squares.add(j, -squared_residual(0, mean));
            std::isnan(value) ? observed.add(j, -1) : squares.add(j, squared_residual(value, mean));
        }
    });
    parallel_ranges(width, 256, [&](Index first, Index size) {
        for (const auto& [kind, rows] : alike) {
            for (Index j = first; j < first + size; ++j) {
                squares.add(j, rows * squared_residual(0, kind.second * shares(kind.first, j)));
                observed.add(j, rows);
            }
        }
    });
    squares.add_other_ranks();
    observed.add_other_ranks();

    auto columns = first_indices(width);
    std::ranges::stable_sort(columns, std::greater(),
                             [&](Index j) { return squares[j] / std::max(observed[j], 1.0); });
    columns.resize(std::min(count, width));
    std::ranges::sort(columns);
    return columns;
}

}  // namespace latent
