#include "math/finite.hpp"

#include <limits>
#include <utility>

#include "support.hpp"

namespace latent::test {

TEST_CASE_TEMPLATE("one value that is not finite is found wherever it lies", T, float, double) {
    using Limits = std::numeric_limits<T>;
    auto values = normal_matrix<T>(5, 7, 1);
    values(0, 0) = Limits::lowest();
    values(1, 1) = Limits::denorm_min();
    values(2, 2) = T{-0.0};
    CHECK(all_finite(Array::of(values.view())));
    for (const T bad : {Limits::quiet_NaN(), Limits::infinity(), -Limits::infinity()}) {
        for (T& value : values.values()) {
            const T good = std::exchange(value, bad);
            CHECK_FALSE(all_finite(Array::of(values.view())));
            value = good;
        }
    }
}

}  // namespace latent::test
