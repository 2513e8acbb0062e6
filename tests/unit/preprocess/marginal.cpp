#include "preprocess/marginal.hpp"

#include <cmath>

#include "support.hpp"

namespace latent::test {
namespace {

SortedColumn sorted_column(const std::vector<double>& values) {
    return {{values.data(), std::ssize(values), 1}, 0, std::vector<double>(values.size(), 1)};
}

}  // namespace

TEST_CASE("a quantile function is flat at a spike, and skips the empty range beside it") {
    std::vector<double> values(300, 0);
    for (int i = 0; i < 700; ++i) values.push_back(100.5 + i);
    const auto quantiles = quantile_function(sorted_column(values), 20);
    CHECK(quantiles.x.size() < 50);
    CHECK(quantiles(0.299) == 0);
    for (const double p : {0.301, 0.5, 0.999})
        CHECK(std::abs(quantiles(p) - (100 + 1000 * (p - 0.3))) < 1);
}

TEST_CASE("a column of few values has no quantiles between them, however rare they are") {
    std::vector<double> values(97, 1);
    values.insert(values.end(), {5, 10, 50});
    const auto quantiles = quantile_function(sorted_column(values), 20);
    CHECK(quantiles(0.972) == 5);
    CHECK(quantiles(0.988) == 10);
    CHECK(quantiles(0.991) == 50);
}

TEST_CASE("normal scores of Gaussian values are those values, whatever the two extremes are") {
    const auto normal = normal_matrix<double>(5000, 1, 0);
    auto column = sorted_column({normal.values().begin(), normal.values().end()});
    const auto scores = normal_scores(column);
    for (const double x : {-2.0, -0.3, 1.0, 2.0}) {
        CHECK(std::abs(scores(x) - x) < 0.1);
        CHECK(scores.inverse(scores(x)) == doctest::Approx(x));
    }
    column.values[4998] = column.values[4999] = 1e9;
    CHECK(normal_scores(column).x == scores.x);
}

TEST_CASE("a grid is the coarsest that holds the values") {
    CHECK(DecimalGrid::of(std::vector{0.275, 0.45, -0.58}, Type::float64).rounded(0.3337) == 0.335);
    CHECK(DecimalGrid::of(std::vector{3750.0, 3800.0}, Type::float64).rounded(3333) == 3350);
    CHECK(DecimalGrid::of(std::vector<double>{0.1F, 2.3F}, Type::float32).rounded(0.26) == 0.3);
    CHECK(DecimalGrid::of(std::vector{1.0 / 3}, Type::float64).rounded(1e-12) == 1e-12);
    CHECK(DecimalGrid::of(std::vector{1e-20, 1e30}, Type::float64).units == 0);
}

}  // namespace latent::test
