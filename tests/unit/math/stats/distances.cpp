#include "math/stats/distances.hpp"

#include "support.hpp"

namespace latent::test {

TEST_CASE("squared distances match a plain reference, far from the origin too") {
    auto points = normal_matrix<double>(3, 21, 1);
    for (double& value : points.values()) value += 1e9;
    const std::vector centre{1e9, 1e9 + 1, 1e9 - 2};
    on_each_instruction_set([&] {
        std::vector<double> distances(21);
        squared_distances(points, centre, distances);
        for (Index i = 0; i < 21; ++i) {
            double expected = 0;
            for (Index d = 0; d < 3; ++d)
                expected += (points(d, i) - centre[d]) * (points(d, i) - centre[d]);
            CHECK(distances[i] == doctest::Approx(expected).epsilon(1e-14));
        }
    });
}

}  // namespace latent::test
