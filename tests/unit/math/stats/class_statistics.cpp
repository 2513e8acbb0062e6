#include "math/stats/class_statistics.hpp"

#include <cmath>

#include "support.hpp"

namespace latent::test {

TEST_CASE("class statistics are the same whether rows are added singly or merged") {
    const auto rows = normal_matrix<float>(9, 2, 0);
    ClassStatistics parts(3, 2);
    for (Index i = 0; i < 9; ++i) {
        parts.add_row(i < 4 ? 0 : 1, rows.row(i));
        parts.add_row(2, rows.row(i), i < 4 ? 1 : 0.25);
    }
    parts.add_class(0, parts, 1, 0.25);
    CHECK(parts.count[0] == 5.25);
    double mean = 0;
    double scatter = 0;
    for (Index i = 0; i < 9; ++i) mean += (i < 4 ? 1 : 0.25) * rows(i, 1) / 5.25;
    for (Index i = 0; i < 9; ++i) scatter += (i < 4 ? 1 : 0.25) * std::pow(rows(i, 1) - mean, 2);
    for (const Index c : {0, 2}) {
        CHECK(parts.mean(c, 1) == doctest::Approx(mean));
        CHECK(parts.scatter(c, 1) == doctest::Approx(scatter));
    }
}

}  // namespace latent::test
