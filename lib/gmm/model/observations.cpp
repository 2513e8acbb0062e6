#include "gmm/model/observations.hpp"

#include <cmath>
#include <numeric>

#include "math/finite.hpp"

namespace latent::gmm {

RowSupervision RowSupervision::row_range(Index first, Index count) const {
    const auto part = [&](const Array& all) {
        return all.size() == 0 ? all : all.row_range(first, count);
    };
    return {part(sample_weights), part(partial_labels)};
}

RowSupervision RowSupervision::select(std::span<const Index> rows) const {
    const auto part = [&](const Array& all) {
        return all.size() == 0 ? all : gathered(*rows_of(all), rows);
    };
    return {part(sample_weights), part(partial_labels)};
}

RowSupervision RowSupervision::select(const RowSet& rows) const {
    const Index all = std::max(sample_weights.size(), partial_labels.size());
    return all <= rows.size() ? *this : select(rows.list());
}

double Observations::total_weight() const {
    if (supervision.sample_weights.size() == 0) return static_cast<double>(rows->rows());
    const auto sample_weights = supervision.sample_weights.as<double>();
    return std::reduce(sample_weights.begin(), sample_weights.end());
}

bool has_missing_values(const Array& block, Index columns) {
    if (all_finite(block)) return false;
    Index missing = 0;
    block.visit_numbers([&](auto values) {
        for (Index i = 0; i < values.rows && missing == 0; ++i) {
            for (Index j = 0; j < columns; ++j) missing += std::isnan(values(i, j)) ? 1 : 0;
        }
    });
    return missing > 0;
}

std::vector<Index> incomplete_rows(const Array& block) {
    std::vector<Index> found;
    block.visit_numbers([&](auto values) {
        for (Index i = 0; i < values.rows; ++i) {
            if (std::ranges::any_of(values.row(i), [](auto x) { return std::isnan(x); }))
                found.push_back(i);
        }
    });
    return found;
}

}  // namespace latent::gmm
