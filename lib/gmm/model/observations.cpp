#include "gmm/model/observations.hpp"

#include <cmath>
#include <numeric>

namespace latent::gmm {

Marks Marks::row_range(Index first, Index count) const {
    const auto part = [&](const Array& all) {
        return all.size() == 0 ? all : all.row_range(first, count);
    };
    return {part(weights), part(pins)};
}

Marks Marks::select(std::span<const Index> rows) const {
    const auto part = [&](const Array& all) {
        return all.size() == 0 ? all : gathered(*rows_of(all), rows);
    };
    return {part(weights), part(pins)};
}

Marks Marks::select(const RowSet& rows) const {
    const Index all = std::max(weights.size(), pins.size());
    return all <= rows.size() ? *this : select(rows.list());
}

double Observations::total() const {
    if (marks.weights.size() == 0) return static_cast<double>(rows->rows());
    const auto weights = marks.weights.as<double>();
    return std::reduce(weights.begin(), weights.end());
}

GapSplit::GapSplit(const Array& block) {
    block.visit_numbers([&](auto values) {
        for (Index i = 0; i < values.rows; ++i) {
            const bool gap =
                std::ranges::any_of(values.row(i), [](auto x) { return std::isnan(x); });
            (gap ? gappy : whole).push_back(i);
        }
    });
}

}  // namespace latent::gmm
