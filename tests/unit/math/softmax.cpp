#include "math/softmax.hpp"

#include <cmath>

#include "support.hpp"

namespace latent::test {

TEST_CASE("softmax agrees with float64 on rows of any length and offset, and keeps a NaN") {
    on_each_instruction_set([] {
        for (const Index size : {2, 31, 32, 33, 100, 2001}) {
            Matrix<float> row = normal_matrix<float>(1, size, size);
            for (float& value : row.values()) value = 5 * value - 200;
            row(0, 0) = -HUGE_VALF;
            Matrix<float> broken = row;
            Matrix<double> exact = copy_of<double>(row.view());
            double total = 0;
            for (double& value : exact.values()) total += value = std::exp(value);
            for (double& value : exact.values()) value /= total;
            CHECK(std::abs(softmax(row.values()) - std::log(total)) < 2e-5);
            CHECK(distance(row, exact) < 5e-6);  // √2001 roundings of a float32 sum
            CHECK(row(0, 0) == 0);
            broken(0, size / 2) = NAN;
            CHECK(std::isnan(softmax(broken.values())));
        }
    });
}

}  // namespace latent::test
