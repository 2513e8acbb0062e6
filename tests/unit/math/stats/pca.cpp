#include "math/stats/pca.hpp"

#include <cmath>

#include "math/linear_algebra.hpp"
#include "support.hpp"

namespace latent::test {

TEST_CASE("principal axes match LAPACK's, and are zero beyond the rank") {
    auto rows = normal_matrix<float>(200, 4, 0);
    for (Index i = 0; i < 200; ++i) {
        rows(i, 1) = 50 + 3 * rows(i, 1) + 4 * rows(i, 0);
        rows(i, 2) *= 2;
        rows(i, 3) = 7;
    }
    const Matrix<float> axes = principal_axes(rows, 4);
    Matrix<double> exact = cross_product(Array::of(rows.view()).to_matrix());
    eigen_decompose(exact);
    for (Index a = 0; a < 4; ++a) {
        double overlap = 0;
        for (Index j = 0; j < 4; ++j) overlap += axes(a, j) * exact(3 - a, j);
        CHECK(std::abs(overlap) == doctest::Approx(a < 3 ? 1 : 0).epsilon(1e-4));
    }
    CHECK(std::abs(rows(0, 1)) < 25);
}

}  // namespace latent::test
