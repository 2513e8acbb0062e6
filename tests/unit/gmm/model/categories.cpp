#include <cmath>
#include <numeric>

#include "gmm/em/m_step.hpp"
#include "gmm/search/search.hpp"
#include "support.hpp"

namespace latent::test {
namespace {

constexpr std::array<Index, 6> test_levels{2, 5, 3, 4, 3, 2};

/// Unit Gaussians `apart` from each other, in each of which every column has a favourite level.
gmm::Mixture mixed_mixture(gmm::Covariance model, Index components, Index dimensions,
                           double apart) {
    gmm::Mixture mixture(gmm::Covariance::diag, components, dimensions, test_levels);
    fill(mixture.covariances.view(), 1);
    fill(mixture.categories.probabilities.view(), 1);
    for (Index k = 0; k < components; ++k) {
        mixture.weights[k] = static_cast<double>(k + 3);
        std::ranges::fill(mixture.means.row(k), apart * static_cast<double>(k));
        for (Index c = 0; c < std::ssize(test_levels); ++c)
            mixture.categories.of(k, c)[(k + c) % test_levels[c]] = 12;
    }
    mixture.normalise();
    mixture.categories.normalise();
    return mixture.as(model);
}

/// Every tenth value is missing, from column `first_incomplete` on.
Matrix<double> draw_rows(const gmm::Mixture& mixture, Index count, Index first_incomplete) {
    Matrix<double> rows(count, mixture.width());
    Random random(0, "rows");
    for (Index i = 0; i < count; ++i) {
        const Index k = random.weighted(mixture.weights);
        mixture.draw(k, mixture.cholesky_factor(k), random, rows.row(i));
        for (double& value : rows.row(i).subspan(first_incomplete))
            value = random.uniform() < 0.1 ? std::nan("") : value;
    }
    return rows;
}

/// A row's density in each component of a mixed_mixture() and in its noise, times the weight.
std::vector<double> joint_densities(const gmm::Mixture& mixture, std::span<const double> row) {
    std::vector<double> joint = mixture.weights;
    joint.push_back(mixture.noise ? mixture.noise->weight : 0);
    for (Index j = 0; j < mixture.width(); ++j) {
        if (std::isnan(row[j])) continue;
        const Index c = j - mixture.dimensions();
        for (Index k = 0; k < mixture.components(); ++k) {
            joint[k] *= c >= 0 ? mixture.categories.of(k, c)[std::lround(row[j])]
                               : std::exp(-std::pow(row[j] - mixture.means(k, j), 2) / 2) /
                                     std::sqrt(2 * M_PI);
        }
        joint.back() /= c >= 0 ? static_cast<double>(test_levels[c]) : 10;
    }
    return joint;
}

void add_noise(gmm::Mixture& mixture) {
    mixture.noise = {0.2, std::vector(mixture.dimensions(), -4.0),
                     std::vector(mixture.dimensions(), 6.0)};
    mixture.normalise();
}

gmm::Problem problem_of(const Matrix<double>& rows, Index dimensions) {
    std::vector<ColumnSummary> columns;
    if (dimensions > 0)
        columns =
            summarise(table_from(copy_of<double>(rows.view().column_range(0, dimensions)))).columns;
    return {{rows_of(Array::of(rows.view()))}, columns, {test_levels.begin(), test_levels.end()}};
}

void check_em_step(const gmm::Mixture& mixture, bool incomplete, Type arithmetic) {
    const Index dimensions = mixture.dimensions();
    const auto rows = draw_rows(mixture, 300, incomplete ? 0 : dimensions);
    std::vector<double> weights;
    double log_likelihood = 0;
    gmm::Categories counts(test_levels, mixture.components());
    for (Index i = 0; i < rows.rows(); ++i) {
        weights.push_back(static_cast<double>(1 + i % 3));
        const auto joint = joint_densities(mixture, rows.row(i));
        const double total = std::reduce(joint.begin(), joint.end());
        log_likelihood += weights[i] * std::log(total);
        for (Index c = 0; c < counts.columns(); ++c) {
            const double code = rows(i, dimensions + c);
            for (Index k = 0; !std::isnan(code) && k < mixture.components(); ++k)
                counts.of(k, c)[std::lround(code)] += weights[i] * joint[k] / total;
        }
    }
    const gmm::Observations data{rows_of(Array::of(rows.view())), {Array::of(weights)}, incomplete};
    const double tolerance = arithmetic == Type::float32 ? 1e-5 : 1e-11;
    const std::vector<double> no_floor(dimensions);
    on_each_instruction_set([&] {
        const auto expected = e_step(data, mixture, arithmetic);
        CHECK(expected.stats.log_likelihood == doctest::Approx(log_likelihood).epsilon(tolerance));
        CHECK(distance(expected.stats.counts, counts.probabilities) < 100 * tolerance);
        const auto next = m_step(expected, mixture, {no_floor, {}, no_floor}, arithmetic).mixture;
        const auto own = counts.of(1, 2);
        CHECK(next.categories.of(1, 2)[0] ==
              doctest::Approx(own[0] / (own[0] + own[1] + own[2])).epsilon(tolerance));
    });
}

}  // namespace

TEST_CASE("an EM step with categorical columns, missing codes and noise matches the definition") {
    for (const auto model : {gmm::Covariance::full, gmm::Covariance::diag}) {
        for (const Index dimensions : {0, 3}) {
            for (const Index components : {2, 8}) {
                auto mixture = mixed_mixture(model, components, dimensions, 0.5);
                if (components == 8) add_noise(mixture);
                for (const Type arithmetic : {Type::float32, Type::float64}) {
                    check_em_step(mixture, false, arithmetic);
                    if (dimensions > 0) check_em_step(mixture, true, arithmetic);
                }
            }
        }
    }
}

TEST_CASE("a missing code is left out of a row's score, and imputed by the most probable level") {
    for (const Index dimensions : {0, 2}) {
        auto mixture = mixed_mixture(gmm::Covariance::full, 3, dimensions, 1);
        add_noise(mixture);
        const auto rows = draw_rows(mixture, 100, 0);
        const gmm::Scores scores =
            gmm::Scorer(mixture)(Array::of(rows.view()), gmm::ScoreDetail::imputed);
        for (Index i = 0; i < rows.rows(); ++i) {
            const auto joint = joint_densities(mixture, rows.row(i));
            const double total = std::reduce(joint.begin(), joint.end());
            CHECK(scores.log_likelihoods[i] == doctest::Approx(std::log(total)));
            CHECK(scores.probabilities(i, 1) == doctest::Approx(joint[1] / total));
            // Component k favours level k + 1 of this column, each as much as the others.
            const auto best = std::max_element(joint.begin(), joint.end() - 1) - joint.begin();
            const double code = rows(i, dimensions + 1);
            CHECK(scores.completed(i, dimensions + 1) == (std::isnan(code) ? best + 1 : code));
        }
    }
}

TEST_CASE("the search recovers a mixture with categorical columns, also without Gaussian ones") {
    for (const Index dimensions : {0, 2}) {
        const auto truth = mixed_mixture(gmm::Covariance::full, 3, dimensions, 1);
        const auto problem = problem_of(draw_rows(truth, 600, dimensions), dimensions);
        const gmm::ModelSpec spec{truth.model, 3};
        Progress silent;
        const auto fit =
            fit_candidate(problem, spec, {problem, spec}, {.restarts = 4, .moves = 8}, {}, silent);
        fit.mixture.check();
        CHECK(fit.converged);
        CHECK(fit.mixture.free_parameters() == 2 + 3 * 13 + (dimensions > 0 ? 3 * 5 : 0));
        // Twice the gain over the truth is χ², with a degree of freedom for each parameter.
        const double gain = fit.log_likelihood - log_likelihood(problem.data, truth, Type::float64);
        CHECK(gain > 5);
        CHECK(gain < static_cast<double>(fit.mixture.free_parameters()));
    }
}

TEST_CASE("an empty component of a latent class model is re-seeded apart from its donor") {
    auto start = mixed_mixture(gmm::Covariance::diag, 2, 0, 0);
    const auto problem = problem_of(draw_rows(start, 300, 0), 0);
    const double truth = log_likelihood(problem.data, start, Type::float64);
    start.weights = {1, 1e-30};
    const auto fit = run_em(problem, start, {1e-8, 500});
    CHECK(fit.reseeded == 1);
    CHECK(fit.log_likelihood > truth);
}

TEST_CASE("a level that a component has not seen keeps a positive probability") {
    gmm::Categories categories(std::vector<Index>{2, 4}, 1);
    categories.of(0, 0)[1] = 7;
    categories.normalise();
    CHECK(categories.of(0, 0)[0] / gmm::Categories::min_probability == doctest::Approx(1));
    CHECK(categories.of(0, 1)[3] == doctest::Approx(0.25));
}

TEST_CASE("categorical columns are saved, selected and checked with their mixture") {
    for (const Index dimensions : {0, 2}) {
        const auto mixture = mixed_mixture(gmm::Covariance::full, 3, dimensions, 1);
        Record record = through_file(mixture.save());
        auto loaded = gmm::Mixture::load(record);
        loaded.check();
        CHECK(distance(loaded.categories.probabilities, mixture.categories.probabilities) == 0);
        const auto part = loaded.select(std::vector<Index>{2}).marginal({});
        CHECK(part.width() == std::ssize(test_levels));
        CHECK(std::ranges::equal(part.categories.of(0, 1), mixture.categories.of(2, 1)));

        loaded.categories.of(1, 2)[0] += 0.1;
        CHECK(fails_with("categorical column 3", [&] { loaded.check(); }));
        record.arrays["categories/levels"] = Array::of(std::vector<Index>{20, -1});
        CHECK(fails_with("positive whole numbers", [&] { gmm::Mixture::load(record); }));
    }
    CHECK(gmm::Mixture::standard(2).save().group("categories").arrays.empty());
}

}  // namespace latent::test
