#include "vade/prior.hpp"

#include <cassert>
#include <cmath>
#include <numbers>

namespace latent::vade {

// Keep exponentials finite in float32.
constexpr float min_log_weight = -50;
constexpr float max_log_variance = 20;

Prior::Prior(nn::Parameters& parameters, const gmm::Mixture& start, bool fixed_weights)
    : logits_(parameters.add("prior/logits", {start.components()})),
      means_(parameters.add("prior/means", {std::ssize(start.means.values())})),
      log_variances_(parameters.add("prior/log_variances", {means_.columns})),
      fixed_weights_(fixed_weights) {
    const density::MixturePrior values(start);
    std::ranges::copy(values.log_weights, parameters[logits_].data);
    std::ranges::copy(values.mean.values(), parameters[means_].data);
    std::ranges::copy(values.log_variance.values(), parameters[log_variances_].data);
}

void Prior::read(const nn::Parameters& parameters, density::MixturePrior& out) const {
    const auto logits = parameters[logits_].row(0);
    out.log_weights.assign(logits.begin(), logits.end());
    const float log_total = density::softmax(out.log_weights);
    for (Index c = 0; c < components(); ++c)
        out.log_weights[c] = std::max(logits[c] - log_total, min_log_weight);
    out.mean.reshape(components(), means_.columns / components());
    out.log_variance.reshape(components(), out.mean.columns());
    std::ranges::copy(parameters[means_].row(0), out.mean.values().begin());
    std::ranges::transform(
        parameters[log_variances_].row(0), out.log_variance.values().begin(),
        [](float value) { return std::clamp(value, -max_log_variance, max_log_variance); });
}

void Prior::add_gradient(const density::MixturePrior& by, nn::Gradient& gradient) const {
    if (!fixed_weights_) gradient.add_rows(logits_, {by.log_weights.data(), 1, components()});
    gradient.add_rows(means_, {by.mean.values().data(), 1, means_.columns});
    gradient.add_rows(log_variances_, {by.log_variance.values().data(), 1, means_.columns});
}

void Prior::split(nn::Parameters& parameters, Index donor, Index empty) const {
    const Index units = means_.columns / components();
    const MatrixView<float> means{parameters[means_].data, components(), units};
    const MatrixView<float> log_variances{parameters[log_variances_].data, components(), units};
    const Index axis =
        std::ranges::max_element(log_variances.row(donor)) - log_variances.row(donor).begin();
    // The two halves keep the mean and the variance of the whole.
    constexpr float offset = 0.6F;  // in standard deviations
    const float shift = offset * std::exp(log_variances(donor, axis) / 2);
    log_variances(donor, axis) += std::log(1 - offset * offset);
    std::ranges::copy(log_variances.row(donor), &log_variances(empty, 0));
    std::ranges::copy(means.row(donor), &means(empty, 0));
    means(donor, axis) -= shift;
    means(empty, axis) += shift;
    const auto logits = parameters[logits_].row(0);
    logits[empty] = logits[donor] -= std::numbers::ln2_v<float>;
}

gmm::Mixture mixture_of(const density::DiagonalGaussians& posteriors,
                        std::span<const Index> partition, Index components) {
    assert(std::ssize(partition) == posteriors.mean.rows);
    const Index units = posteriors.mean.columns;
    gmm::Mixture mixture(gmm::Covariance::diag, components, units);
    std::vector<double> sizes(components);
    for (const Index c : partition) ++sizes[c];
    for (Index n = 0; n < std::ssize(partition); ++n) {
        const Index c = partition[n];
        for (Index j = 0; j < units; ++j) mixture.means(c, j) += posteriors.mean(n, j) / sizes[c];
    }
    for (Index n = 0; n < std::ssize(partition); ++n) {
        const Index c = partition[n];
        for (Index j = 0; j < units; ++j) {
            const double delta = posteriors.mean(n, j) - mixture.means(c, j);
            mixture.variance(c, j) +=
                (std::exp(posteriors.log_variance(n, j)) + delta * delta) / sizes[c];
        }
    }
    for (Index c = 0; c < components; ++c) {
        mixture.weights[c] =
            (sizes[c] + 1) / static_cast<double>(std::ssize(partition) + components);
        if (sizes[c] == 0) std::ranges::fill(mixture.covariances.row(c), 1);
    }
    return mixture;
}

}  // namespace latent::vade
