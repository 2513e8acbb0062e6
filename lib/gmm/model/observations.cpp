#include "gmm/model/observations.hpp"

#include <cmath>
#include <numeric>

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

RowsByCompleteness::RowsByCompleteness(const Array& block, Index columns) {
    block.visit_numbers([&](auto values) {
        for (Index i = 0; i < values.rows; ++i) {
            const bool missing = std::ranges::any_of(values.row(i).first(columns),
                                                     [](auto x) { return std::isnan(x); });
            (missing ? incomplete : complete).push_back(i);
        }
    });
}

}  // namespace latent::gmm
