#include "gmm/em/tied.hpp"

#include "gmm/em/m_step.hpp"
#include "math/eigen.hpp"
#include "math/linear_algebra.hpp"
#include "support.hpp"

namespace latent::test {
namespace {

constexpr Index tied_width = 11;

gmm::Mixture tied_mixture(double spread) {
    gmm::Mixture mixture(gmm::Covariance::tied, 4, tied_width);
    mixture.weights = {0.1, 0.2, 0.3, 0.4};
    mixture.means = clustered(4, tied_width, 4, spread, 3);
    const auto scatter = cross_product(normal_matrix<double>(40, tied_width, 1));
    as_eigen(mixture.covariances).rowwise() = as_eigen(scatter.values()) / 40;
    return mixture;
}

}  // namespace

TEST_CASE("a step of EM in the tied form is that of separate covariances, pooled afterwards") {
    const gmm::Mixture mixture = tied_mixture(0.5);
    const gmm::VarianceFloor floor{std::vector(tied_width, 1e-9), {}, std::vector(tied_width, 1.0)};
    Random random(0, "supervision");
    std::vector<double> weights;
    std::vector<Index> labels;
    for (Index n = 0; n < 700; ++n) {
        weights.push_back(3 * random.uniform());
        labels.push_back(n % 9 == 0 ? random.below(4) : -1);
    }
    for (const Type type : {Type::float32, Type::float64}) {
        REQUIRE(gmm::TiedDensity::of(mixture, type, {}));
        const gmm::Observations data{table_from(clustered(700, tied_width, 4, 0.5), type).values,
                                     {Array::of(weights), Array::of(labels)}};
        const auto general = e_step(data, mixture.as(gmm::Covariance::full), Type::float64);
        const gmm::Mixture expected = m_step(general, mixture, floor, Type::float64).mixture;
        const double tolerance = type == Type::float32 ? 1e-5 : 1e-11;
        on_each_instruction_set([&] {
            const auto tied = e_step(data, mixture, type);
            CHECK(tied.stats.log_likelihood ==
                  doctest::Approx(general.stats.log_likelihood).epsilon(tolerance / 10));
            const gmm::Mixture found = m_step(tied, mixture, floor, type).mixture;
            CHECK(distance(found.means, expected.means) < tolerance);
            CHECK(distance(found.covariances, expected.covariances) < tolerance);
        });
    }
}

TEST_CASE("means so far apart that the total scatter would cancel do not take the tied form") {
    CHECK_FALSE(gmm::TiedDensity::of(tied_mixture(50), Type::float32, {}));
    CHECK(gmm::TiedDensity::of(tied_mixture(50), Type::float64, {}));
    CHECK_FALSE(gmm::TiedDensity::of(tied_mixture(1e4), Type::float64, {}));
}

}  // namespace latent::test
