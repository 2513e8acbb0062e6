#include "gmm/score/missing_data_anomaly.hpp"

#include <boost/math/special_functions/gamma.hpp>
#include <cmath>
#include <map>

#include "math/random.hpp"
#include "parallel/parallel_for.hpp"

namespace latent::gmm {
namespace {

constexpr double draws_per_mixture = 32;
constexpr double draws_with_categories = 256;  // e then varies from draw to draw
constexpr double same_height = 0.01;           // in log density; peaks so close are merged
// The table of levels is geometric in the depth below the highest peak.
constexpr double first_depth = 1e-3;
constexpr double depth_ratio = 1.005;
constexpr double last_log_tail = -600;
constexpr double min_tail = 1e-300;  // beyond the table; keeps the logarithm finite

/// P(χ² > value)
double chi_square_tail(double value, double degrees) {
    namespace policies = boost::math::policies;
    // Long double is slow, and an overflow of Γ(degrees/2) only means that the lower tail is 0.
    constexpr policies::policy<policies::promote_double<false>,
                               policies::overflow_error<policies::ignore_error>>
        policy;
    return boost::math::gamma_q(degrees / 2, std::clamp(value / 2, 0.0, 1e100), policy);
}

}  // namespace

MissingDataAnomalyScore::MissingDataAnomalyScore(const Mixture& mixture, const Scorer& scorer)
    : density_(scorer.density(true)),
      dimensions_(mixture.dimensions()),
      gaussians_(mixture.components()) {
    const double draws = mixture.categories.empty() ? draws_per_mixture : draws_with_categories;
    for (Index k = 0; k < mixture.components(); ++k) {
        const double count = std::ceil(draws * mixture.weights[k]);
        components_.insert(components_.end(), static_cast<Index>(count), k);
        weights_.resize(components_.size(), mixture.weights[k] / count);
    }
    draws_ = {std::ssize(components_), mixture.width()};
    Matrix<double> lower;
    for (Index i = 0; i < draws_.rows(); ++i) {
        if (i == 0 || components_[i] != components_[i - 1])
            lower = mixture.cholesky_factor(components_[i]);
        Random random(0, "equivalents", i);
        mixture.draw(components_[i], lower, random, draws_.row(i));
    }

    const auto peaks = peaks_for(draws_.row(0));
    const double top = std::ranges::max(peaks, {}, &Peak::height).height;
    for (double depth = first_depth; tails_.empty() || tails_.back() > last_log_tail;
         depth *= depth_ratio) {
        levels_.push_back(top - depth);
        tails_.push_back(log_tail(peaks, dimensions_, top - depth));
    }
}

auto MissingDataAnomalyScore::peaks_for(std::span<const double> row) const -> std::vector<Peak> {
    const Array masked = Array::of(draws_.view());
    for (Index i = 0; i < draws_.rows(); ++i) {
        for (Index d = 0; d < draws_.columns(); ++d) {
            if (std::isnan(row[d])) masked.matrix<double>()(i, d) = row[d];
        }
    }
    Matrix<double> distances(draws_.rows(), gaussians_);
    std::vector<double> log_likelihoods(draws_.rows());
    score_rows(density_, masked, {.log_likelihoods = log_likelihoods, .distances = distances});
    std::vector<Peak> peaks;
    for (Index i = 0; i < draws_.rows(); ++i) {
        const double height = log_likelihoods[i] + distances(i, components_[i]) / 2;
        const auto near = std::ranges::find_if(
            peaks, [&](const Peak& peak) { return std::abs(peak.height - height) < same_height; });
        Peak& peak = near == peaks.end() ? peaks.emplace_back(Peak{height, 0}) : *near;
        peak.weight += weights_[i];
        peak.height = std::lerp(peak.height, height, weights_[i] / peak.weight);
    }
    return peaks;
}

double MissingDataAnomalyScore::log_tail(std::span<const Peak> peaks, Index columns,
                                         double log_likelihood) {
    // With codes alone, one degree of freedom smooths the steps between the draws.
    const auto degrees = static_cast<double>(std::max<Index>(columns, 1));
    double probability = min_tail;
    for (const auto& [height, weight] : peaks)
        probability += weight * chi_square_tail(2 * (height - log_likelihood), degrees);
    return std::log(probability);
}

double MissingDataAnomalyScore::complete_log_likelihood(double tail) const {
    const Index below = std::ranges::lower_bound(tails_, tail, std::greater()) - tails_.begin();
    if (below == 0) return levels_.front();
    if (below == std::ssize(tails_)) return levels_.back();
    return std::lerp(levels_[below - 1], levels_[below],
                     (tail - tails_[below - 1]) / (tails_[below] - tails_[below - 1]));
}

void MissingDataAnomalyScore::convert(const Array& rows, std::span<double> log_likelihoods) const {
    const Matrix<double> values = rows.to_matrix();
    std::map<std::vector<bool>, std::vector<Index>> by_pattern;
    for (const Index i : incomplete_rows(rows)) {
        std::vector<bool> observed;
        for (const double value : values.row(i)) observed.push_back(!std::isnan(value));
        by_pattern[observed].push_back(i);
    }
    const std::vector patterns(by_pattern.begin(), by_pattern.end());
    parallel_queue(std::ssize(patterns), [&](Index p) {
        const auto& [observed, members] = patterns[p];
        const Index columns = std::count(observed.begin(), observed.begin() + dimensions_, true);
        const bool empty = std::ranges::count(observed, true) == 0;
        const auto peaks = peaks_for(values.row(members[0]));
        for (const Index i : members) {
            // A row with no observed value gets the median.
            log_likelihoods[i] = complete_log_likelihood(
                empty ? std::log(0.5) : log_tail(peaks, columns, log_likelihoods[i]));
        }
    });
}

}  // namespace latent::gmm
