#include "density/mixture_prior.hpp"

#include <cmath>

#include "support.hpp"

namespace latent::test {

TEST_CASE("the KL table, q(c|x) and the KL term match a worked example") {
    gmm::Mixture mixture(gmm::Covariance::diag, 3, 2);
    mixture.weights = {0.5, 0.3, 0.2};
    std::ranges::copy(std::array{0.0, 0.0, 1.0, -1.0, -2.0, 1.0}, mixture.means.values().begin());
    std::ranges::copy(std::array{1.0, 1.0, 0.5, 2.0, 1.0, 0.25},
                      mixture.covariances.values().begin());
    const std::array log_variance{std::log(0.25F), std::log(0.5F)};
    for (const float offset : {0.F, 4096.F}) {  // the expanded form of the square would fail here
        density::MixturePrior prior(mixture);
        for (float& value : prior.mean.values()) value += offset;
        const std::array mean{0.5F + offset, -1 + offset};
        const density::DiagonalGaussians posterior{{mean.data(), 1, 2},
                                                   {log_variance.data(), 1, 2}};
        Matrix<float> table(1, 3);
        pairwise_kl(posterior, prior.components(), table);
        CHECK(distance(Array::of(table.values()),
                       Array::of(std::array{1.039720771, 0.664720771, 11.59657359})) < 2e-6);
        const auto [responsibilities, kl] = prior.assign(posterior);
        CHECK(kl[0] == doctest::Approx(1.105323722));
        CHECK(distance(Array::of(responsibilities.values()),
                       Array::of(std::array{0.533901332, 0.466093112, 0.000005556})) < 1e-6);
    }
}

TEST_CASE("a row far from every component goes to the nearest, whatever the number of units") {
    gmm::Mixture mixture(gmm::Covariance::diag, 2, 100);
    mixture.weights = {0.95, 0.05};
    fill(mixture.covariances.view(), 1);
    mixture.means(1, 0) = 1;
    const density::MixturePrior prior(mixture);
    Matrix<float> mean(2, 100);
    mean(0, 0) = 0.5;  // half way, so the weights decide, each counted once
    mean(1, 0) = 500;
    const Matrix<float> log_variance(2, 100);
    const auto responsibilities = prior.assign({mean, log_variance}).responsibilities;
    CHECK(distance(Array::of(responsibilities.values()),
                   Array::of(std::array{0.95, 0.05, 0.0, 1.0})) < 1e-5);
}

}  // namespace latent::test
