#include "math/linear_algebra.hpp"

#include "support.hpp"

namespace latent::test {

TEST_CASE("a singular matrix is a NumericalError, also once its place has been named") {
    Matrix<double> zeros(3, 3);
    CHECK_THROWS_AS(within("here", [&] { invert_lower(zeros); }), NumericalError);
}

}  // namespace latent::test
