#include "preprocess/variable_columns.hpp"

#include <cmath>

#include "math/exact_sums.hpp"
#include "parallel/parallel_for.hpp"
#include "table/views.hpp"

namespace latent {
namespace {

/// Of the negative binomial that stands for technical noise.
constexpr double technical_inverse_dispersion = 100;

/// Calls `add(row, its total, column, count)` for the counts that are not missing. Threads share
/// the columns.
void for_each_count(const RowSource& counts, const auto& add) {
    for_each_own_block(counts, [&](Index first, const Array& block) {
        block.visit_numbers([&](auto values) {
            std::vector<double> totals(values.rows);
            parallel_for(values.rows, [&](Index i) {
                for (const double value : values.row(i)) totals[i] += value > 0 ? value : 0;
            });
            parallel_ranges(values.columns, 256, [&](Index column, Index count) {
                for (Index i = 0; i < values.rows; ++i) {
                    for (Index j = column; totals[i] > 0 && j < column + count; ++j) {
                        const auto value = static_cast<double>(values(i, j));
                        if (!std::isnan(value)) add(first + i, totals[i], j, value);
                    }
                }
            });
        });
    });
}

}  // namespace

std::vector<Index> variable_columns(const RowSource& counts, std::span<const Index> batches,
                                    Index count) {
    const Index width = counts.columns();
    const Index batch_count = batches.empty() ? 1 : std::ranges::max(batches) + 1;
    const auto place = [&](Index row, Index j) {
        return (batches.empty() ? 0 : batches[row]) * width + j;
    };
    ExactSums sums(2 * batch_count * width);  // of the counts, and of their rows' totals
    for_each_count(counts, [&](Index row, double total, Index j, double value) {
        if (value != 0) sums.add(2 * place(row, j), value);
        sums.add(2 * place(row, j) + 1, total);
    });
    sums.add_other_ranks();
    std::vector<double> shares(batch_count * width);
    for (Index at = 0; at < std::ssize(shares); ++at) shares[at] = sums[2 * at] / sums[2 * at + 1];

    // A squared residual is clipped at the rows of a batch, so that no single row decides.
    const double clip = static_cast<double>(counts.rows()) / static_cast<double>(batch_count);
    ExactSums squares(2 * width);  // and their number
    for_each_count(counts, [&](Index row, double total, Index j, double value) {
        const double mean = total * shares[place(row, j)];
        const double variance = mean + mean * mean / technical_inverse_dispersion;
        if (mean > 0)
            squares.add(2 * j, std::min((value - mean) * (value - mean) / variance, clip));
        squares.add(2 * j + 1, 1);
    });
    squares.add_other_ranks();

    auto columns = first_indices(width);
    std::ranges::stable_sort(columns, std::greater(), [&](Index j) {
        return squares[2 * j] / std::max(squares[2 * j + 1], 1.0);
    });
    columns.resize(std::min(count, width));
    std::ranges::sort(columns);
    return columns;
}

}  // namespace latent
