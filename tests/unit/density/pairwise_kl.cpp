#include "density/pairwise_kl.hpp"

#include <cmath>

#include "support.hpp"

namespace latent::test {

TEST_CASE("the KL table and its gradient match a plain reference on every instruction set") {
    constexpr Index rows = 150;
    constexpr Index count = 21;
    constexpr Index units = 37;
    const std::array values{
        normal_matrix<float>(rows, units, 0), normal_matrix<float>(rows, units, 1),
        normal_matrix<float>(count, units, 2), normal_matrix<float>(count, units, 3)};
    const auto weights = normal_matrix<float>(rows, count, 4);
    Matrix<double> table(rows, count);
    std::array<Matrix<double>, 4> by{
        {{rows, units}, {rows, units}, {count, units}, {count, units}}};
    for (Index i = 0; i < rows * count * units; ++i) {
        const Index n = i / units / count;
        const Index k = i / units % count;
        const Index j = i % units;
        const double apart = values[0](n, j) - values[2](k, j);
        const double ratio = std::exp(values[1](n, j) - values[3](k, j));
        const double pull = apart * std::exp(-values[3](k, j));
        table(n, k) += (ratio + apart * pull - 1 - std::log(ratio)) / 2;
        by[0](n, j) += weights(n, k) * pull;
        by[1](n, j) += weights(n, k) * (ratio - 1) / 2;
        by[2](k, j) -= weights(n, k) * pull;
        by[3](k, j) += weights(n, k) * (1 - ratio - apart * pull) / 2;
    }
    on_each_instruction_set([&] {
        Matrix<float> found(rows, count);
        density::pairwise_kl({values[0], values[1]}, {values[2], values[3]}, found);
        CHECK(distance(found, table) < 1e-3);
        std::array<Matrix<float>, 4> sums{
            {{rows, units}, {rows, units}, {count, units}, {count, units}}};
        density::add_pairwise_kl_gradient({values[0], values[1]}, {values[2], values[3]}, weights,
                                          {sums[0], sums[1]}, {sums[2], sums[3]});
        for (std::size_t part = 0; part < 4; ++part) CHECK(distance(sums[part], by[part]) < 5e-3);
    });
}

}  // namespace latent::test
