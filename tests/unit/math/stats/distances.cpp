#include "math/stats/distances.hpp"

#include <numeric>

#include "support.hpp"

namespace latent::test {

TEST_CASE("squared distances match a plain reference, far from the origin too") {
    for (const Index width : {3, 37}) {
        const Index count = 4 * width + 9;
        auto points = normal_matrix<double>(width, count, 1);
        for (double& value : points.values()) value += 1e9;
        std::vector<double> centre(width);
        std::iota(centre.begin(), centre.end(), 1e9 - 2);
        on_each_instruction_set([&] {
            std::vector<double> distances(count, 7);
            squared_distances(points, centre, distances);
            for (Index i = 0; i < count; ++i) {
                double expected = 0;
                for (Index d = 0; d < width; ++d) expected += std::pow(points(d, i) - centre[d], 2);
                CHECK(distances[i] == doctest::Approx(expected).epsilon(1e-14));
            }
        });
    }
}

TEST_CASE("a scaled distance matches a plain reference at any width") {
    for (const Index width : {1, 8, 19}) {
        const auto rows = normal_matrix<double>(3, width, 2);
        double expected = 0;
        for (Index d = 0; d < width; ++d)
            expected += std::pow((rows(0, d) - rows(1, d)) * rows(2, d), 2);
        on_each_instruction_set([&] {
            CHECK(scaled_distance(rows.row(0), rows.row(1), rows.row(2)) ==
                  doctest::Approx(expected).epsilon(1e-14));
        });
    }
}

}  // namespace latent::test
