#include "preprocess/transform.hpp"

#include <cmath>

#include "support.hpp"

namespace latent::test {
namespace {

Transform transform_for_draws(Callback<double(Random&)> draw) {
    Random random(0, "test");
    std::vector<ValueCount> values(2000);
    for (ValueCount& each : values) each = {draw(random), 1};
    std::ranges::sort(values, {}, &ValueCount::value);
    return transform_against_skew(values);
}

}  // namespace

TEST_CASE("a transform has its inverse, its derivative and its name") {
    for (const char* name : {"none", "log", "arcsinh:0.25", "arcsinh:150"}) {
        const Transform transform = Transform::parse(name).value_or(Transform());
        CHECK(transform.name() == name);
        for (const double x : {0.01, 1.0, 37.5, 2e4}) {
            const double step = 1e-5 * x;
            const double slope = (transform(x + step) - transform(x - step)) / (2 * step);
            CHECK(transform.log_derivative(x) == doctest::Approx(std::log(slope)));
            CHECK(transform.inverse(transform(x)) == doctest::Approx(x));
        }
    }
    for (const char* name : {"", "arcsinh", "arcsinh:0", "arcsinh:-1", "arcsinh:inf", "log:2"})
        CHECK_FALSE(Transform::parse(name));
}

TEST_CASE("only skewed values are transformed") {
    const Transform found = transform_for_draws([](Random& r) { return std::exp(6 + r.normal()); });
    CHECK(found.kind == Transform::Kind::arcsinh);
    CHECK(found.cofactor < std::exp(5));  // so it is the logarithm for most values

    CHECK(transform_for_draws([](Random& r) { return 5 + r.normal(); }) == Transform());
    CHECK(transform_for_draws([](Random& r) { return r.uniform(); }) == Transform());
    const auto with_small_cluster = [](Random& r) {
        const double centre = r.uniform() < 0.1 ? 40 : 5;
        return centre + r.normal();
    };
    CHECK(transform_for_draws(with_small_cluster) == Transform());
}

}  // namespace latent::test
