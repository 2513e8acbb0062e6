#include "elbo/posterior_set.hpp"

#include <cmath>
#include <numbers>

#include "table/views.hpp"

namespace latent::elbo {

PosteriorSet::PosteriorSet(density::LatentSpec latents, Matrix<float> means,
                           Matrix<float> log_variances, const gmm::Mixture& prior)
    : latent_spec(std::move(latents)),
      mean(std::move(means)),
      log_variance(std::move(log_variances)),
      prior_(prior) {
    // Within these, squares and exponentials stay finite in float32.
    constexpr float max_value = 1e9F;
    constexpr float max_log_variance = 80;
    for (Index i = 0; i < std::ssize(mean.values()); ++i) {
        const Index unit = i % latent_spec.units();
        const float limit = latent_spec.choices[unit] == 0 ? max_log_variance : max_value;
        const float logvar = log_variance.values()[i];
        if (std::abs(mean.values()[i]) < max_value && std::abs(logvar) <= limit) continue;
        throw Error(
            "row {}, z{} has the mean {} and the log-variance {}; the limits are 1e9 and 80 "
            "either way",
            i / latent_spec.units() + 1, unit + 1, mean.values()[i], logvar);
    }
    const auto present =
        indices_where(prior.components(), [&](Index k) { return prior.weights[k] != 0; });
    prior_.log_weights = take(prior_.log_weights, present);
    prior_.mean = take(prior_.mean, present);
    prior_.log_variance = take(prior_.log_variance, present);
    const auto is_zero = [](float value) { return value == 0; };
    standard_ = std::ranges::all_of(prior_.mean.values(), is_zero) &&
                std::ranges::all_of(prior_.log_variance.values(), is_zero);
    for (const auto& variable : latent_spec.categoricals())
        fill(prior_.log_variance.view().column_range(variable.first, variable.choices),
             -std::log(static_cast<float>(variable.choices)));
}

double PosteriorSet::standard_kl(IndexRange range, IndexRange units) const {
    double total = 0;
    for (Index i = range.first; i < range.end(); ++i) {
        for (Index j = units.first; j < units.end(); ++j)
            total += latent_spec.standard_kl(j, mean(i, j), log_variance(i, j));
    }
    return total / static_cast<double>(range.count);
}

void PosteriorSet::draw(Index row, Random random, std::span<float> z,
                        std::span<double> log_densities) const {
    random.fill_normal(z);
    for (auto out = log_densities.begin(); const auto& variable : latent_spec.variables) {
        const Index j = variable.first;
        if (variable.choices > 0) {
            const auto probabilities = mean.row(row).subspan(j, variable.choices);
            const Index choice =
                random.weighted(std::vector<double>(probabilities.begin(), probabilities.end()));
            for (Index k = 0; k < variable.choices; ++k) z[j + k] = k == choice ? 1 : 0;
            *out++ = log_variance(row, j + choice);
            continue;
        }
        const float deviation = std::exp(log_variance(row, j) / 2);
        z[j] = mean(row, j) + deviation * z[j];
        const double noise = (z[j] - mean(row, j)) / deviation;  // as it is after rounding z
        *out++ = -(noise * noise + log_variance(row, j) + std::log(2 * std::numbers::pi)) / 2;
    }
}

}  // namespace latent::elbo
