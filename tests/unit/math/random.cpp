#include <cmath>
#include <set>

#include "support.hpp"

namespace latent::test {

TEST_CASE("a random stream depends on each of its four arguments, and on nothing else") {
    CHECK(Random(1, "a", 2, 3).uniform() == Random(1, "a", 2, 3).uniform());
    const std::set draws{Random(1, "a", 2, 3).uniform(), Random(0, "a", 2, 3).uniform(),
                         Random(1, "b", 2, 3).uniform(), Random(1, "a", 3, 2).uniform(),
                         Random(1, "a", 2, 4).uniform()};
    CHECK(draws.size() == 5);
}

TEST_CASE("the random bits are those of NumPy's Philox") {
    Random random(7, "", 2, 3);
    for (int skipped = 0; skipped < 4; ++skipped) random();  // NumPy counts up before it draws
    for (const std::uint64_t expected :
         {0x4FA5FB635F4675E8UL, 0x5E673BBE85077C8EUL, 0x5E8A1F0014E91EFFUL, 0x9FBFBC8CB0B533C9UL})
        CHECK(random() == expected);
}

TEST_CASE("normal draws have the moments of a Gaussian") {
    Random random(0, "moments");
    std::vector<float> batched(100'001);
    random.fill_normal(batched);
    std::vector<float> single(batched.size());
    for (float& value : single) value = static_cast<float>(random.normal());
    for (const auto& values : {batched, single}) {
        for (const auto& [power, expected] : {std::pair(1, 0), {2, 1}, {3, 0}, {4, 3}}) {
            double moment = 0;
            for (const float value : values) moment += std::pow(value, power) / 100'001;
            CHECK(std::abs(moment - expected) < 0.01 * power * power);
        }
    }
}

TEST_CASE("weighted draws and subsets have the right frequencies") {
    Random random(0, "fair");
    std::vector<double> drawn(4);
    std::vector<double> included(5);
    for (int i = 0; i < 20'000; ++i) {
        drawn[random.weighted(std::vector{0.0, 3.0, 1.0, 0.0})] += 1 / 20'000.0;
        for (const Index member : random.subset(5, 2)) included[member] += 1 / 20'000.0;
    }
    CHECK(drawn[0] + drawn[3] == 0);
    CHECK(drawn[1] == doctest::Approx(0.75).epsilon(0.01));
    CHECK(distance(Array::of(included), Array::of(std::vector(5, 0.4))) < 0.015);
    CHECK(random.subset(3, 10) == std::vector<Index>{0, 1, 2});
}

}  // namespace latent::test
