#include "vade/init/mixtures.hpp"

#include <cmath>

#include "support.hpp"

namespace latent::test {

TEST_CASE("separation matches its closed forms, however the columns are mixed") {
    auto points = normal_matrix<float>(20000, 2, 0);
    neighbors::Partition halves(20000);
    neighbors::Partition moved(20000);
    Matrix<float> apart(20000, 2);
    for (Index i = 0; i < 20000; ++i) {
        halves[i] = points(i, 0) > 0 ? 1 : 0;
        moved[i] = i % 10 == 0 ? 1 : 0;
        const float along = moved[i] == 1 ? 10 + 3 * points(i, 0) : points(i, 0);
        apart(i, 0) = along + 20 * points(i, 1);
        apart(i, 1) = points(i, 1);
    }
    const double half_normal_mean = std::sqrt(2 / M_PI);
    CHECK(vade::separation(points, halves, 2) ==
          doctest::Approx(2 * half_normal_mean / std::sqrt(1 - 2 / M_PI)).epsilon(0.02));
    CHECK(vade::separation(apart, moved, 2) == doctest::Approx(10 / 2.0).epsilon(0.03));
    CHECK(vade::separation(points, halves, 3) == 0);
}

}  // namespace latent::test
