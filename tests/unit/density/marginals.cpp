#include "density/marginals.hpp"

#include <cmath>
#include <numbers>

#include "density/gridded.hpp"
#include "density/minibatch_estimator.hpp"
#include "support.hpp"

namespace latent::test {
namespace {

/// Posteriors of the groups {0, 1}, {2}, a choice among {3, 4, 5} and {6, 7}, with a point for
/// each.
struct Posteriors {
    explicit Posteriors(Index rows)
        : mean(normal_matrix<float>(rows, 8, 0)),
          log_variance(normal_matrix<float>(rows, 8, 1)),
          points(normal_matrix<float>(rows, 8, 2)) {
        for (Index i = 0; i < rows; ++i) {
            for (Index k = 0; k < 3; ++k) points(i, 3 + k) = k == i % 3 ? 1 : 0;
        }
    }

    double log_density(Index point, Index row, Index first, Index end) const {
        double total = 0;
        for (Index j = first; j < end; ++j) {
            const double apart = points(point, j) - mean(row, j);
            total += latent_spec.choices[j] > 0
                         ? points(point, j) * log_variance(row, j)
                         : -(apart * apart / std::exp(log_variance(row, j)) + log_variance(row, j) +
                             std::log(2 * std::numbers::pi)) /
                               2;
        }
        return total;
    }

    /// Over the units [first, end).
    double log_mixture(Index point, const std::vector<double>& weights, Index first,
                       Index end) const {
        double total = 0;
        for (Index row = 0; row < mean.rows(); ++row)
            total += weights[row] * std::exp(log_density(point, row, first, end));
        return std::log(total);
    }

    density::LatentSpec latent_spec =
        density::LatentSpec::parse("normal:2,1,categorical:3,normal:2");
    Matrix<float> mean;
    Matrix<float> log_variance;
    Matrix<float> points;
};

}  // namespace

TEST_CASE("a latent spec reads back from its text") {
    for (const char* text : {"10", "normal:10,categorical:10", "2,categorical:2,3,normal:4"})
        CHECK(density::LatentSpec::parse(text).text() == text);
    CHECK(density::LatentSpec::parse("2, 1,1", true).text() == "normal:2,2");
    for (const char* text : {"", "0", "1.5", "beta:3", "categorical:1", "normal:2:2", "1e9"})
        CHECK(fails_with("must", [&] { density::LatentSpec::parse(text); }));
}

TEST_CASE("the marginals of a mixture match a plain sum on every instruction set") {
    const Posteriors all(203);
    std::vector<float> log_weights(203);
    Random(0, "weights").fill_normal(log_weights);
    std::vector<double> weights(203);
    std::ranges::transform(log_weights, weights.begin(),
                           [](double value) { return std::exp(value); });
    on_each_instruction_set([&] {
        const auto found =
            density::MarginalDensity(all.latent_spec, {all.mean, all.log_variance}, log_weights)
                .evaluate(all.points);
        double worst = 0;
        for (Index s = 0; s < 203; ++s) {
            const auto compare = [&](double value, Index first, Index end) {
                worst = std::max(worst, std::abs(value - all.log_mixture(s, weights, first, end)));
            };
            compare(found.joint[s], 0, 8);
            compare(found.groups(s, 0), 0, 2);
            compare(found.groups(s, 2), 3, 6);
            compare(found.groups(s, 3), 6, 8);
            compare(found.variables(s, 1), 1, 2);
            compare(found.variables(s, 4), 6, 7);
        }
        CHECK(worst < 2e-5);
    });
}

TEST_CASE("grids give the marginals of many posteriors, however narrow, wide or far apart") {
    for (const auto& [centre, spread, outlier] : std::vector<std::array<float, 3>>{
             {0, 0, 0}, {-2, 1, 0}, {-8, 3, 0}, {4, 2, 0}, {-3, 1, 1e6}, {-40, 1, 0}}) {
        Posteriors all(1000);
        for (Index i = 0; i < 1000; ++i) {
            all.log_variance(i, 2) = centre + spread * all.log_variance(i, 2);
            all.mean(i, 2) += i == 7 ? outlier : 0;
            // Up to six deviations from a posterior, and so also far out in the tails.
            all.points(i, 2) = all.mean(i, 2) + std::exp(all.log_variance(i, 2) / 2) *
                                                    static_cast<float>(i % 25 - 12) / 2;
        }
        density::MarginalDensity mixture(all.latent_spec, {all.mean, all.log_variance});
        const auto found = mixture.evaluate(all.points);
        CHECK(distance(mixture.evaluate(all.points).variables, found.variables) == 0);  // cached
        const std::vector<double> weights(1000, 1e-3);
        double worst = 0;
        for (Index s = 0; s < 1000; s += 7)
            worst = std::max(worst,
                             std::abs(found.variables(s, 2) - all.log_mixture(s, weights, 2, 3)));
        CHECK(worst < 2e-5);
    }
}

TEST_CASE("a grid answers where the density is high, and not where it is low") {
    const Matrix<float> zeros(10, 1);
    const density::GriddedMixture standard({zeros, zeros}, 0);
    for (const double z : {-4.0, 0.0, 0.3, 2.5})
        CHECK(standard.log_density(z).value() ==
              doctest::Approx(-(z * z + std::log(2 * std::numbers::pi)) / 2).epsilon(1e-7));
    CHECK(!standard.log_density(6));
    CHECK(!standard.log_density(-1e30));
}

TEST_CASE("a point far from every component still has its density") {
    const Matrix<float> zeros(1000, 1);
    const Matrix<float> far(1, 1, 40);
    const auto spec = density::LatentSpec::independent(1);
    on_each_instruction_set([&] {
        const auto found = density::MarginalDensity(spec, {zeros, zeros}).evaluate(far);
        CHECK(found.variables(0, 0) == doctest::Approx(-800 - std::log(2 * std::numbers::pi) / 2));
    });
}

TEST_CASE("the minibatch estimator weighs a sample's own posterior 1/N, and the others equally") {
    for (const Index rows : {1, 4, 21}) {
        const Posteriors batch(rows);
        on_each_instruction_set([&] {
            std::vector<density::KlTerms> found(rows);
            estimate_kl_terms(batch.latent_spec,
                              {{batch.mean, batch.log_variance}, batch.points, 100}, found,
                              nullptr);
            for (Index s = 0; s < rows; ++s) {
                std::vector<double> weights(
                    rows, 0.99 / static_cast<double>(std::max<Index>(rows - 1, 1)));
                weights[s] = rows == 1 ? 1 : 0.01;
                const auto sum_over = [&](const std::vector<Index>& bounds) {
                    double total = 0;
                    for (std::size_t i = 1; i < bounds.size(); ++i)
                        total += batch.log_mixture(s, weights, bounds[i - 1], bounds[i]);
                    return total;
                };
                const double groups = sum_over({0, 2, 3, 6, 8});
                const std::array expected{batch.log_density(s, s, 0, 8) - sum_over({0, 8}),
                                          sum_over({0, 8}) - groups,
                                          groups - sum_over({0, 1, 2, 3, 6, 7, 8})};
                const std::array values{found[s].mutual_information, found[s].total_correlation,
                                        found[s].within_group_correlation};
                CHECK(distance(Array::of(values), Array::of(expected)) < 1e-4);
            }
        });
    }
}

}  // namespace latent::test
