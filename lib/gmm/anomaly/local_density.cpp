#include "gmm/anomaly/local_density.hpp"

#include <cmath>

#include "gmm/kernel/kernel.hpp"
#include "math/linear_algebra.hpp"
#include "parallel/parallel_for.hpp"

namespace latent::gmm {
namespace {

/// The averaging weights fall by a factor of e over this share of the mixture's weight. A group
/// with much less is judged by its distance from others, and one with more by itself.
constexpr double neighbourhood = 0.08;
constexpr double tail_degrees_of_freedom = 4;
/// Of a level. A member sees only some hundreds of rows, and cannot tell how rare a rarer one is.
constexpr double least_probability = 2e-4;

}  // namespace

LocalDensity::LocalDensity(Mixture mixture)
    : mixture_(std::move(mixture)),
      density_(make_density(mixture_, Type::float64, {.incomplete = true})),
      log_levels_(mixture_.categories.total_levels(), mixture_.components()),
      mean_log_levels_(mixture_.categories.columns(), mixture_.components()) {
    const Categories& categories = mixture_.categories;
    for (Index k = 0; k < mixture_.components(); ++k) {
        log_peaks_.push_back(std::get<Density<double>>(density_).constants[k] -
                             std::log(mixture_.weights[k]));
        decays_.push_back(std::exp(-mixture_.weights[k] / neighbourhood));
        for (Index c = 0; c < categories.columns(); ++c) {
            for (Index level = categories.offsets[c]; const double p : categories.of(k, c)) {
                const double log = std::log(std::max(p, least_probability));
                log_levels_(level++, k) = log;
                mean_log_levels_(c, k) += p * log;
            }
        }
    }
}

void LocalDensity::add_codes(std::span<const double> codes, std::span<double> log_densities) const {
    for (Index c = 0; c < std::ssize(codes); ++c) {
        const Index level = mixture_.categories.position(c, codes[c]);
        add_scaled(log_densities, 1, level < 0 ? mean_log_levels_.row(c) : log_levels_.row(level));
    }
}

std::vector<double> LocalDensity::operator()(const Array& rows) const {
    const Index components = mixture_.components();
    const auto dimensions = static_cast<double>(mixture_.dimensions());
    std::vector<double> scores(rows.rows());
    parallel_ranges(rows.rows(), 256, [&](Index first, Index count) {
        const Array part = rows.row_range(first, count).converted(Type::float64);
        Matrix<double> distances(count, components);
        score_rows(density_, part, {.distances = distances});
        std::vector<std::pair<double, double>> ranked(components);
        for (Index i = 0; i < count; ++i) {
            const std::span<const double> row = part.matrix<double>().row(i);
            const auto observed = static_cast<double>(std::ranges::count_if(
                row.first(mixture_.dimensions()), [](double x) { return !std::isnan(x); }));
            const auto logs = distances.row(i);
            for (Index k = 0; k < components; ++k) {
                const double mean_square = observed > 0 ? distances(i, k) / observed : 1;
                logs[k] = log_peaks_[k] -
                          (tail_degrees_of_freedom + dimensions) / 2 *
                              std::log(1 + mean_square * dimensions / tail_degrees_of_freedom);
            }
            add_codes(row.subspan(mixture_.dimensions()), logs);
            for (Index k = 0; k < components; ++k) ranked[k] = {logs[k], decays_[k]};
            std::ranges::sort(ranked, std::greater());
            double average = 0;
            double left = 1;
            for (const auto& [log_density, decay] : ranked) {
                average += left * (1 - decay) * log_density;
                left *= decay;
            }
            scores[first + i] = average / (1 - left);
        }
    });
    return scores;
}

}  // namespace latent::gmm
