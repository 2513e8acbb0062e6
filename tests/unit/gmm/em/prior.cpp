#include "gmm/em/m_step.hpp"
#include "gmm/search/starts.hpp"
#include "support.hpp"

namespace latent::test {

TEST_CASE("the M-step with a prior follows its formulas") {
    const gmm::Mixture previous(gmm::Covariance::full, 2, 2, std::vector<Index>{2});
    gmm::EStepResult expected{gmm::SufficientStats(previous), previous.means};
    expected.stats.support = expected.stats.mass = {10, 30};
    // The covariances are [1 ½; ½ 2] and [5 −1; −1 2], which pool to [4 −⅝; −⅝ 2].
    std::ranges::copy(std::array{10, 0, 5, 20, 150, 0, -30, 60}, &expected.stats.squares(0, 0));
    std::ranges::copy(std::array{8, 0, 4, 20},
                      &expected.stats.counts(0, 0));  // 8 codes are missing
    const gmm::Prior prior{.covariance_rows = 5,
                           .diagonal_rows = 10,
                           .category_rows = 4,
                           .weight_rows = 2,
                           .added_variance = {0.25, 0.5}};
    const auto found =
        m_step(expected, previous, {{1e-6, 1e-6}, {}, {1, 1}}, Type::float64, prior).mixture;
    CHECK(found.weights[0] == doctest::Approx(12.0 / 44));
    CHECK(found.variance(0, 0) == doctest::Approx((10 * 1 + 5 * 4) / 15.0 + 0.25));
    CHECK(found.variance(1, 1) == doctest::Approx(2 + 0.5));
    CHECK(found.matrix(0)(0, 1) == doctest::Approx((10 * 0.5 - 5 * 0.625 * 40 / 50) / 15));
    CHECK(found.categories.of(0, 0)[1] == doctest::Approx((0 + 4 * 20 / 32.0) / (8 + 4)));
}

TEST_CASE("large components are shrunk by a share of their rows, but a far tighter one less") {
    gmm::Mixture mixture(gmm::Covariance::diag, 3, 1);
    mixture.weights = {1000, 1000, 1000};
    std::ranges::copy(std::array{0.5, 50.0, 249.5}, &mixture.covariances(0, 0));  // pooled: 100
    gmm::Prior{.covariance_rows = 5, .covariance_share = 0.25}.shrink(mixture);
    CHECK(mixture.variance(1, 0) == doctest::Approx((1000 * 50 + 250 * 100) / 1250.0));
    CHECK(mixture.variance(0, 0) == doctest::Approx((1000 * 0.5 + 12.5 * 100) / 1012.5));
}

TEST_CASE("EM with a prior runs to its fixed point, though the likelihood falls on the way") {
    const Table table = table_from(clustered(60, 4, 3, 1.5));
    gmm::Problem problem({table.values}, summarise(table).columns);
    const auto start = make_start({problem, problem.data}, {gmm::Covariance::full, 3},
                                  gmm::Init::k_means_plus_plus, 0, Random(0, "start"));
    const auto unshrunk = run_em(problem, start, {1e-8, 500});
    problem.prior = {.covariance_rows = 20, .diagonal_rows = 20};
    const auto fit = run_em(problem, unshrunk.mixture, {1e-9, 2000});
    CHECK(fit.converged);
    CHECK(fit.trace[2] < fit.trace[1]);
    CHECK(fit.passes == fit.iterations() + 1);
    CHECK(distance(run_em(problem, fit.mixture, {0, 50}).mixture.means, fit.mixture.means) < 1e-5);
}

TEST_CASE("a start from a partition has its clusters' shares and means, without unassigned rows") {
    Matrix<double> rows(5, 1);
    std::ranges::copy(std::array{1, 100, 10, 3, 5}, &rows(0, 0));
    const Table table = table_from(rows);
    const gmm::Problem problem({table.values}, summarise(table).columns);
    Random random(0, "start");
    const auto start =
        gmm::start_from_partition({problem, problem.data}, {gmm::Covariance::diag, 2},
                                  std::vector<Index>{0, -1, 1, 0, 0}, random);
    CHECK(start.weights[0] == doctest::Approx(0.75));
    CHECK(start.means(0, 0) == doctest::Approx(3));
    CHECK(start.variance(1, 0) == doctest::Approx(8.0 / 4));
}

}  // namespace latent::test
