#include "profile/totals.hpp"

#include "preprocess/library_size.hpp"

namespace latent::profile {

TableTotals::TableTotals(const Table& table)
    : schema_(table.schema), rows_(table.values->rows()), columns_(table.schema.width()) {}

void TableTotals::add(std::span<const Nonzero> values) {
    constexpr std::size_t sample_size = 100'000;  // ample to tell whether values are nearly whole
    double total = 0;
    Index last_row = -1;
    for (const auto& [value, row, j] : values) {
        Column& column = columns_[j];
        if (std::isinf(value)) {
            throw Error("row {}, {} is infinite", row + 1, schema_.describe_column(j));
        }
        if (std::isnan(value)) {
            ++column.missing;
            continue;
        }
        total = (row == last_row ? total : 0) + value;
        last_row = row;
        rows_[row] = static_cast<float>(total);
        ++column.nonzero;
        column.minimum = std::min(column.minimum, value);
        column.maximum = std::max(column.maximum, value);
        column.sum += value;
        column.squares += value * value;
        column.whole = column.whole && value == std::floor(value);
        if (first_values_.size() < sample_size) first_values_.push_back(value);
    }
}

bool TableTotals::has_negative_values() const {
    return std::ranges::any_of(columns_, [](const Column& column) { return column.minimum < 0; });
}

bool TableTotals::look_like_counts() const {
    if (!schema_.image_shape.empty() || first_values_.empty()) return false;
    Summary summary{{}, Array::of(first_values_).to_matrix()};
    for (const Column& column : columns_) {
        const Index values = std::ssize(rows_) - column.missing;
        if (values == 0) continue;
        const bool has_zeros = column.nonzero < values;
        const double mean = column.sum / static_cast<double>(values);
        const double variance = column.squares / static_cast<double>(values) - mean * mean;
        summary.columns.push_back({has_zeros ? std::min(column.minimum, 0.0) : column.minimum,
                                   has_zeros ? std::max(column.maximum, 0.0) : column.maximum,
                                   values, mean, std::sqrt(std::max(variance, 0.0)), column.whole});
    }
    return are_counts(summary, std::ssize(rows_));
}

double TableTotals::median_of_rows() const {
    std::vector<float> totals = rows_;
    std::erase(totals, 0.F);
    if (totals.empty()) return 0;
    std::ranges::sort(totals);
    return (double{totals[(totals.size() - 1) / 2]} + totals[totals.size() / 2]) / 2;
}

}  // namespace latent::profile
