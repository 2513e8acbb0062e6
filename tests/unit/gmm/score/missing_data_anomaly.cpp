#include "gmm/score/missing_data_anomaly.hpp"

#include <cmath>
#include <numbers>

#include "support.hpp"

namespace latent::test {
namespace {

/// The score of a row (x, missing) under N(0, I).
double tail_matched(double x) {
    const auto mixture = gmm::Mixture::standard(2);
    const gmm::Scorer scorer(mixture);
    const Array row = Array::of(std::vector{x, std::nan("")}).reshaped({1, 2});
    auto scores = scorer(row).log_likelihoods;
    gmm::MissingDataAnomalyScore(mixture, scorer).convert(row, scores);
    return scores[0];
}

}  // namespace

TEST_CASE("an incomplete row scores as the complete row with the same chi-square tail") {
    // In two dimensions the tail probability is the density over its peak.
    for (const double x : {0.5, 3.0, 30.0}) {
        const double tail = std::erfc(x / std::numbers::sqrt2);
        CHECK(tail_matched(x) ==
              doctest::Approx(std::log(tail / (2 * std::numbers::pi))).epsilon(1e-9));
    }
}

TEST_CASE("the score of an incomplete row stays finite where its tail probability underflows") {
    const double score = tail_matched(1e200);
    CHECK(std::isfinite(score));
    CHECK(score < -600);
}

}  // namespace latent::test
