#include "preprocess/projection.hpp"

#include <cmath>
#include <numbers>

#include "math/linear_algebra.hpp"
#include "support.hpp"

namespace latent::test {

TEST_CASE("a projection keeps a table of low rank whole, and no further axis") {
    const auto rows = product(normal_matrix<double>(200, 3, 0), normal_matrix<double>(3, 80, 1));
    const Projection projection =
        Projection::load(through_file(Projection::fit(rows, 8).save()), 80);
    CHECK(projection.components() == 3);
    CHECK(distance(projection.rows(projection.scores(rows)), rows) < 1e-3);
}

TEST_CASE("a projection's density is that of the noise about its axes, in the rows' units") {
    Projection projection{{1, 2, 3}, {2, 2, 5}, {1, 3}, 0.5};
    projection.axes(0, 0) = 0.6;
    projection.axes(0, 1) = 0.8;
    Matrix<double> row(1, 3);
    std::ranges::copy(std::array{7, 0, 13}, &row(0, 0));  // (3, −1, 2) when scaled
    std::vector<double> log_density(1);
    CHECK(projection.scores(row, log_density)(0, 0) == doctest::Approx(1));
    // The other two coordinates are 3 and 2, each with variance ½.
    CHECK(log_density[0] == doctest::Approx(-13 - std::log(std::numbers::pi) - std::log(20)));
}

}  // namespace latent::test
