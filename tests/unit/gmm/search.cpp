#include <array>
#include <cmath>

#include "gmm/fit.hpp"
#include "support.hpp"

namespace latent::test {
namespace {

using gmm::Covariance;

const std::vector all_models{Covariance::full, Covariance::tied, Covariance::diag,
                             Covariance::spherical};

gmm::Fit fit_quietly(const Table& table, const gmm::FitOptions& options) {
    Progress silent;
    return gmm::fit(table, options, silent);
}

}  // namespace

TEST_CASE("one component has the sample's mean and covariance, and the closed-form likelihood") {
    const auto rows = clustered(500, 2, 2, 3);
    double x = 0;
    double y = 0;
    for (Index i = 0; i < 500; ++i) {
        x += rows(i, 0) / 500;
        y += rows(i, 1) / 500;
    }
    std::vector<double> covariance(4);
    for (Index i = 0; i < 500; ++i) {
        const std::array d{rows(i, 0) - x, rows(i, 1) - y};
        for (int j = 0; j < 4; ++j) covariance[j] += d[j / 2] * d[j % 2] / 500;
    }
    const auto fit = fit_quietly(table_from(rows), {});
    CHECK(distance(Array::of(fit.model.mixture.covariances.view()), Array::of(covariance)) < 1e-12);
    const double determinant = covariance[0] * covariance[3] - covariance[1] * covariance[2];
    CHECK(fit.log_likelihood ==
          doctest::Approx(-250 * (2 * std::log(2 * M_PI) + std::log(determinant) + 2))
              .epsilon(1e-12));
    CHECK(fit.bic() == doctest::Approx(-2 * fit.log_likelihood + 5 * std::log(500)));
}

TEST_CASE(
    "EM never lowers the likelihood, and a tolerance of 0 runs exactly the iterations asked for") {
    for (Index seed = 0; seed < 12; ++seed) {
        const auto fit =
            fit_quietly(table_from(clustered(200, 1 + seed % 3, 2, 1.5, seed)),
                        {3, all_models[seed % 4], gmm::Init::random, {1, 25, 0}, seed});
        REQUIRE(fit.trace.size() == 26);
        CHECK_FALSE(fit.converged);
        for (int i = 1; i <= 25; ++i) CHECK(fit.trace[i] >= fit.trace[i - 1] - 1e-9);
    }
}

TEST_CASE("a search that is saved and continued at every step ends in the same bits") {
    for (const Type type : {Type::float32, Type::float64}) {
        const Table table = table_from(clustered(300, 3, 3, 2.5), type);
        const auto columns = summarise(table).columns;
        const gmm::Problem problem{table.values, Covariance::full, std::vector(3, 1e-9)};
        const auto starter = [&](Index restart) {
            return gmm::Em(problem,
                           gmm::make_start(problem, columns, std::vector<Index>{0, 1, 2},
                                           gmm::Init::random, Random(0, "", restart)),
                           type);
        };
        Progress silent;
        const gmm::SearchOptions options{.restarts = 2};
        gmm::Search unbroken(problem, options, starter, silent);
        Record state = unbroken.save();
        Index steps = 0;
        for (; !unbroken.done(); ++steps) {
            unbroken.step();
            gmm::Search resumed(problem, options, starter, silent);
            resumed.restore(steps % 10 == 0 ? through_file(state) : state);
            resumed.step();
            state = resumed.save();
        }
        CHECK(steps > 20);
        CHECK(state.checksum() == unbroken.save().checksum());
    }
}

TEST_CASE("when every start fails, the error says why") {
    const gmm::Problem problem{table_from(clustered(20, 1, 1, 0)).values, Covariance::diag, {1e-9}};
    gmm::Mixture singular(Covariance::diag, 1, 1);
    singular.weights = {1};
    Progress silent;
    gmm::Search search(
        problem, {.restarts = 3},
        [&](Index /*restart*/) { return gmm::Em(problem, singular, Type::float64); }, silent);
    CHECK(fails_with("every start failed: the covariance of component 0 is singular", [&] {
        while (!search.done()) search.step();
    }));
}

TEST_CASE("the floor raises only the directions that are below it") {
    gmm::Mixture mixture(Covariance::full, 1, 2);
    std::ranges::copy(std::vector{4, 4, 4, 4},
                      mixture.covariances.values().begin());  // all along (1, 1)
    CHECK(raise_to_floor(mixture, 0, std::vector{0.5, 0.5}, Type::float64) == gmm::Bound::floor);
    CHECK(distance(Array::of(mixture.covariances.view()),
                   Array::of(std::vector{4.25, 3.75, 3.75, 4.25})) < 1e-12);
    CHECK(raise_to_floor(mixture, 0, std::vector{0.4, 0.4}, Type::float64) == gmm::Bound::free);
}

TEST_CASE("float32 data moves to the float64 kernel only where float32 would be wrong") {
    auto rows = clustered(400, 2, 2, 8);
    CHECK(fit_quietly(table_from(rows, Type::float32), {2}).arithmetic == Type::float32);
    auto thin = rows;
    auto huge = rows;
    for (Index i = 0; i < 400; ++i) thin(i, 1) = rows(i, 0) + 1e-4 * rows(i, 1);
    for (double& value : huge.values()) value *= 1e25;
    for (const auto& hard : {thin, huge}) {
        const Table narrow = table_from(hard, Type::float32);
        const auto fit = fit_quietly(narrow, {2});
        CHECK(fit.arithmetic == Type::float64);
        CHECK(fit.log_likelihood ==
              doctest::Approx(
                  fit_quietly(table_from(narrow.values->all().to_matrix()), {2}).log_likelihood)
                  .epsilon(1e-8));
    }
}

}  // namespace latent::test
