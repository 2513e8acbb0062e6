#include "gmm/score/missing_data_anomaly.hpp"

#include <cmath>
#include <map>
#include <numbers>

#include "math/random.hpp"
#include "parallel/parallel_for.hpp"

namespace latent::gmm {
namespace {

/// P(χ² > value), by the cube root of Wilson and Hilferty.
double chi_square_tail(double value, double degrees) {
    if (value <= 0) return 1;
    const double variance = 2 / (9 * degrees);
    const double deviate = (std::cbrt(value / degrees) - 1 + variance) / std::sqrt(variance);
    return std::erfc(deviate / std::numbers::sqrt2) / 2;
}

}  // namespace

MissingDataAnomalyScore::MissingDataAnomalyScore(const Mixture& mixture,
                                                 const MissingDataDensity& marginals)
    : marginals_(marginals) {
    for (Index k = 0; k < mixture.components(); ++k) {
        const double count = std::ceil(32 * mixture.weights[k]);
        sources_.insert(sources_.end(), static_cast<Index>(count), k);
        shares_.resize(sources_.size(), mixture.weights[k] / count);
    }
    const Index width = mixture.dimensions();
    draws_ = {std::ssize(sources_), width};
    Matrix<double> root;
    for (Index i = 0; i < draws_.rows(); ++i) {
        if (i == 0 || sources_[i] != sources_[i - 1]) root = mixture.root(sources_[i]);
        Random random(0, "equivalents", i);
        mixture.draw(sources_[i], root, random, draws_.row(i));
    }

    const auto peaks = peaks_for(draws_.row(0));
    const double top = std::ranges::max(peaks);
    for (double depth = 1e-3; tails_.empty() || tails_.back() > -600; depth *= 1.005) {
        levels_.push_back(top - depth);
        tails_.push_back(log_tail(peaks, width, top - depth));
    }
}

std::vector<double> MissingDataAnomalyScore::peaks_for(std::span<const double> row) const {
    const Array masked = Array::of(draws_.view());
    for (Index i = 0; i < draws_.rows(); ++i) {
        for (Index d = 0; d < draws_.columns(); ++d) {
            if (std::isnan(row[d])) masked.matrix<double>()(i, d) = row[d];
        }
    }
    Matrix<double> responsibilities(draws_.rows(), marginals_.components);
    Matrix<double> distances = responsibilities;
    std::vector<double> peaks(draws_.rows());
    score_rows(marginals_, masked, {responsibilities, peaks, distances});
    for (Index i = 0; i < draws_.rows(); ++i) peaks[i] += distances(i, sources_[i]) / 2;
    return peaks;
}

double MissingDataAnomalyScore::log_tail(std::span<const double> peaks, Index columns,
                                         double log_likelihood) const {
    double chance = 1e-300;
    for (std::size_t i = 0; i < peaks.size(); ++i)
        chance += shares_[i] *
                  chi_square_tail(2 * (peaks[i] - log_likelihood), static_cast<double>(columns));
    return std::log(chance);
}

double MissingDataAnomalyScore::whole_equivalent(double tail) const {
    const Index below = std::ranges::lower_bound(tails_, tail, std::greater()) - tails_.begin();
    if (below == 0) return levels_.front();
    if (below == std::ssize(tails_)) return levels_.back();
    return std::lerp(levels_[below - 1], levels_[below],
                     (tail - tails_[below - 1]) / (tails_[below] - tails_[below - 1]));
}

void MissingDataAnomalyScore::convert(const Array& rows, std::span<double> log_likelihoods) const {
    const Matrix<double> values = rows.to_matrix();
    std::map<std::vector<bool>, std::vector<Index>> by_pattern;
    for (const Index i : GapSplit(rows).gappy) {
        std::vector<bool> seen;
        for (const double value : values.row(i)) seen.push_back(!std::isnan(value));
        by_pattern[seen].push_back(i);
    }
    const std::vector<std::pair<std::vector<bool>, std::vector<Index>>> patterns(by_pattern.begin(),
                                                                                 by_pattern.end());
    parallel_queue(std::ssize(patterns), [&](Index p) {
        const auto& [seen, members] = patterns[p];
        const Index columns = std::ranges::count(seen, true);
        const auto peaks = peaks_for(values.row(members[0]));
        for (const Index i : members) {
            // A row of nothing but gaps is neither usual nor rare.
            log_likelihoods[i] = whole_equivalent(
                columns == 0 ? std::log(0.5) : log_tail(peaks, columns, log_likelihoods[i]));
        }
    });
}

}  // namespace latent::gmm
