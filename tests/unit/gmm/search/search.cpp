#include <array>
#include <cmath>
#include <functional>

#include "gmm/fit.hpp"
#include "support.hpp"
#include "table/views.hpp"

namespace latent::test {
namespace {

using gmm::Covariance;

gmm::EmResult fit_quietly(const Table& table, Index components, Covariance model = Covariance::full,
                          const gmm::SearchOptions& search = {}) {
    Progress silent;
    return gmm::fit(gmm::TrainingRows(table),
                    {.components = {components}, .models = {model}, .search = search}, silent)
        .best();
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
    const auto fit = fit_quietly(table_from(rows), 1);
    CHECK(distance(Array::of(fit.mixture.covariances.view()), Array::of(covariance)) < 1e-12);
    const double determinant = covariance[0] * covariance[3] - covariance[1] * covariance[2];
    CHECK(fit.log_likelihood ==
          doctest::Approx(-250 * (2 * std::log(2 * M_PI) + std::log(determinant) + 2))
              .epsilon(1e-12));
    CHECK(information_criterion(gmm::Criterion::bic, fit, 500) ==
          doctest::Approx(-2 * fit.log_likelihood + 5 * std::log(500)));
}

TEST_CASE(
    "under every model EM is monotone, and a tolerance of 0 runs exactly the iterations asked "
    "for") {
    for (Index seed = 0; seed < 28; ++seed) {
        const auto fit =
            fit_quietly(table_from(clustered(200, 1 + seed % 3, 2, 1.5, seed)), 3,
                        static_cast<Covariance>(seed / 2), {gmm::Init::random, 1, 0, 25, 0, seed});
        REQUIRE(fit.trace.size() == 26);
        CHECK_FALSE(fit.converged);
        for (int i = 1; i < 25; ++i) CHECK(fit.trace[i + 1] >= fit.trace[i] - 1e-9);
    }
}

TEST_CASE("accelerated EM is monotone, and ends where plain EM does in a fraction of the passes") {
    const Table table = table_from(clustered(600, 2, 2, 1.2));
    const gmm::Problem problem({table.values}, summarise(table).columns);
    for (int model = 0; model < 14; ++model) {
        CAPTURE(model);
        const auto start = fit_quietly(table, 2, static_cast<Covariance>(model),
                                       {gmm::Init::k_means_plus_plus, 1, 0, 1, 0})
                               .mixture;
        const auto plain = run_em(problem, start, {0, 1500});
        const auto quick = run_em(problem, start, {1e-10, 1500});
        CHECK(quick.converged);
        CHECK(std::ranges::is_sorted(quick.trace, [](double a, double b) { return a < b - 1e-9; }));
        CHECK(quick.log_likelihood > plain.log_likelihood - 1e-6);
        const auto as_high = std::ranges::lower_bound(plain.trace, quick.log_likelihood - 1e-7);
        CHECK(2 * quick.passes < as_high - plain.trace.begin());
    }
}

TEST_CASE("the floor raises only the directions that are below it") {
    gmm::Mixture mixture(Covariance::full, 1, 2);
    std::ranges::fill(mixture.covariances.values(), 4);  // all along (1, 1)
    const auto status = raise_to_floor(mixture, 0, {{0.5, 0.5}, {}, {8, 8}}, Type::float64);
    CHECK(status.raised);
    CHECK(status.floor_gain == doctest::Approx(std::log(4)));
    CHECK(distance(Array::of(mixture.covariances.view()),
                   Array::of(std::vector{4.25, 3.75, 3.75, 4.25})) < 1e-12);
    CHECK_FALSE(raise_to_floor(mixture, 0, {{0.4, 0.4}, {}, {8, 8}}, Type::float64).raised);
}

TEST_CASE("an importance subsample favours a rare cluster, and its weights remove the bias") {
    auto rows = clustered(50'000, 2, 1, 0);
    for (Index i = 0; i < 150; ++i) rows(i * 333, 0) += 12;
    const Table table = table_from(rows);
    const gmm::Problem problem({table.values}, summarise(table).columns);
    const auto sample =
        importance_subsample(problem, 2000, gmm::Mixture::standard(2), Random(0, ""));
    double count = 0;
    double weight = 0;
    for (Index i = 0; i < sample.size(); ++i) {
        if (sample.points(i, 0) < 6) continue;
        ++count;
        weight += sample.weights[i];
    }
    CHECK(count > 60);  // a simple subsample would have 6
    CHECK(weight == doctest::Approx(150).epsilon(0.2));
    CHECK(sample.problem.data.total_weight() == doctest::Approx(50'000).epsilon(0.02));
}

TEST_CASE("an error from the row source ends a search, and a numerical one only ends a start") {
    const Table table = table_from(clustered(100, 2, 2, 8));
    gmm::Problem problem({table.values}, summarise(table).columns);
    problem.distinct_rows = {0, 1, 2};
    gmm::Subsample sample(problem, problem.data);
    std::function<void()> on_next_read;
    problem.data.rows = sample.problem.data.rows =
        transformed(table.values, Type::float64, 2, [&](const Array& block, Index /*first*/) {
            if (on_next_read) std::exchange(on_next_read, {})();
            return block;
        });
    Progress silent;
    const gmm::ModelSpec spec{Covariance::full, 2};
    const auto search = [&] {
        search_optima(sample, spec, {problem, spec}, {.restarts = 2, .moves = 0}, {}, silent);
    };
    const auto select = [&] {
        select_model(problem, {{2, 3}, {Covariance::full}}, {.max_iterations = 2, .tolerance = 0},
                     silent);
    };
    const auto check = [&](Callback<void()> work) {
        on_next_read = [] { throw Error("the disk failed"); };
        CHECK(error_of(work) == "the disk failed");
        on_next_read = [] { throw NumericalError("singular"); };
        CHECK(error_of(work).empty());
    };
    with_threads(1, [&] {
        check(search);
        check(select);
    });
}

TEST_CASE("float32 data moves to the float64 kernel only where float32 would be wrong") {
    auto rows = clustered(400, 2, 2, 8);
    CHECK(fit_quietly(table_from(rows, Type::float32), 2).arithmetic == Type::float32);
    auto thin = rows;
    auto huge = rows;
    for (Index i = 0; i < 400; ++i) thin(i, 1) = rows(i, 0) + 1e-4 * rows(i, 1);
    for (double& value : huge.values()) value *= 1e25;
    for (const auto& hard : {thin, huge}) {
        const Table narrow = table_from(hard, Type::float32);
        const auto fit = fit_quietly(narrow, 2);
        CHECK(fit.arithmetic == Type::float64);
        CHECK(fit.log_likelihood ==
              doctest::Approx(
                  fit_quietly(table_from(narrow.values->all().to_matrix()), 2).log_likelihood)
                  .epsilon(1e-8));
    }
}

}  // namespace latent::test
