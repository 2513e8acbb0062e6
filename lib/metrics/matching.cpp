#include "metrics/matching.hpp"

#include <cassert>
#include <limits>

namespace latent::metrics {

// The Hungarian method as shortest augmenting paths, in O(R²C). Prices keep every reduced cost,
// −gain − row price − column price, at zero or more, and at zero for matched pairs.
std::vector<Index> best_matching(MatrixView<const double> gains) {
    assert(gains.rows <= gains.columns);
    constexpr Index none = -1;
    std::vector<Index> column_of(gains.rows, none);
    std::vector<Index> row_of(gains.columns, none);
    std::vector<double> row_price(gains.rows);
    std::vector<double> column_price(gains.columns);

    for (Index start = 0; start < gains.rows; ++start) {
        std::vector<double> distance(gains.columns, std::numeric_limits<double>::infinity());
        std::vector<Index> reached_from(gains.columns, none);
        std::vector<bool> settled(gains.columns);
        Index nearest = none;
        double radius = 0;
        for (Index row = start; row != none; row = row_of[nearest]) {
            nearest = none;
            for (Index j = 0; j < gains.columns; ++j) {
                if (settled[j]) continue;
                const double through_row =
                    radius - gains(row, j) - row_price[row] - column_price[j];
                if (through_row < distance[j]) {
                    distance[j] = through_row;
                    reached_from[j] = row;
                }
                if (nearest == none || distance[j] < distance[nearest] ||
                    (distance[j] == distance[nearest] && row_of[j] == none)) {
                    nearest = j;
                }
            }
            settled[nearest] = true;
            radius = distance[nearest];
        }

        row_price[start] += radius;
        for (Index j = 0; j < gains.columns; ++j) {
            if (!settled[j] || j == nearest) continue;
            row_price[row_of[j]] += radius - distance[j];
            column_price[j] -= radius - distance[j];
        }
        for (Index column = nearest; column != none;) {  // back along the path
            row_of[column] = reached_from[column];
            std::swap(column_of[reached_from[column]], column);
        }
    }
    return column_of;
}

}  // namespace latent::metrics
