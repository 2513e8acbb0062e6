#include "vae/fixture.hpp"

namespace latent::test {
namespace {

struct OneCount {
    explicit OneCount(double theta) {
        likelihood->declare(parameters);
        parameters.values()[0] = static_cast<float>(std::log(theta) / 10);
    }

    std::shared_ptr<vae::Likelihood> likelihood =
        vae::negative_binomial_family.load({{{"size_spread", 0.0}}, {}}, 1);
    nn::Parameters parameters;
};

double negative_log_pmf(double x, double log_mean, double log_theta) {
    const double mean = std::exp(log_mean);
    const double theta = std::exp(log_theta);
    return std::lgamma(x + 1) + std::lgamma(theta) - std::lgamma(x + theta) +
           theta * std::log1p(mean / theta) + x * std::log1p(theta / mean);
}

void check_count(float x, double mean, double theta) {
    CAPTURE(x);
    CAPTURE(mean);
    CAPTURE(theta);
    const OneCount one(theta);
    const auto output = static_cast<float>(std::log(mean / std::max(x, 1.F)));
    vae::Minibatch batch;
    batch.reshape(1, {1, 1});
    batch.targets(0, 0) = x;
    batch.size_factors[0] = std::max(x, 1.F);
    std::array<float, 2> gradient{};
    const float loss = one.likelihood->loss(one.parameters, batch, 0, {&output, 1},
                                            {1, gradient.data(), &gradient[1]});
    const auto at = [&](double by_mean, double by_theta) {
        return negative_log_pmf(x, std::log(mean) + by_mean, std::log(theta) + by_theta);
    };
    const auto near = [&](double value) {
        return doctest::Approx(value).epsilon(1e-4).scale(1 + theta / 10);
    };
    CHECK(loss == near(at(0, 0)));
    CHECK(gradient[0] == near((at(1e-3, 0) - at(-1e-3, 0)) / 2e-3));
    CHECK(gradient[1] / 10 == near((at(0, 1e-3) - at(0, -1e-3)) / 2e-3));
}

}  // namespace

TEST_CASE("the negative binomial matches its formula, from rare counts to millions") {
    on_each_instruction_set([] {
        for (const float x : {0.F, 1.F, 2.F, 17.F, 3e6F}) {
            for (const double ratio : {1e-3, 1.0, 30.0}) {
                for (const double theta : {0.01, 1.0, 7.0, 500.0})
                    check_count(x, ratio * (x + 1), theta);
            }
        }
    });
}

TEST_CASE("drawn counts have the negative binomial's mean and variance") {
    const OneCount one(2);
    const std::array output{std::log(6.F)};
    std::array<float, 1> count{};
    double mean = 0;
    double square = 0;
    for (Index i = 0; i < 20000; ++i) {
        Random random(0, "counts", 0, i);
        one.likelihood->generate(one.parameters, output, &random, count);
        mean += count[0] / 20000;
        square += count[0] * count[0] / 20000;
    }
    CHECK(mean == doctest::Approx(6).epsilon(0.02));
    CHECK(square - mean * mean == doctest::Approx(6 + 36.0 / 2).epsilon(0.05));
}

}  // namespace latent::test
