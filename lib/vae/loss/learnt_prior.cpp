#include "vae/loss/learnt_prior.hpp"

#include <cmath>
#include <numbers>

#include "math/softmax.hpp"

namespace latent::vae {

// Keep exponentials finite in float32.
constexpr float min_log_weight = -50;
constexpr float max_log_variance = 20;

LearntPrior::LearntPrior(nn::Parameters& parameters, const gmm::Mixture& start, bool fixed_weights)
    : logits_(parameters.add("prior/logits", {start.components()})),
      means_(parameters.add("prior/means", {std::ssize(start.means.values())})),
      log_variances_(parameters.add("prior/log_variances", {means_.columns})),
      fixed_weights_(fixed_weights) {
    const density::MixturePrior values(start);
    std::ranges::copy(values.log_weights, parameters[logits_].data);
    std::ranges::copy(values.mean.values(), parameters[means_].data);
    std::ranges::copy(values.log_variance.values(), parameters[log_variances_].data);
}

void LearntPrior::read(const nn::Parameters& parameters, density::MixturePrior& out) const {
    const auto logits = parameters[logits_].row(0);
    out.log_weights.assign(logits.begin(), logits.end());
    const float log_total = softmax(out.log_weights);
    for (Index c = 0; c < components(); ++c)
        out.log_weights[c] = std::max(logits[c] - log_total, min_log_weight);
    out.mean.reshape(components(), means_.columns / components());
    out.log_variance.reshape(components(), out.mean.columns());
    std::ranges::copy(parameters[means_].row(0), out.mean.values().begin());
    std::ranges::transform(
        parameters[log_variances_].row(0), out.log_variance.values().begin(),
        [](float value) { return std::clamp(value, -max_log_variance, max_log_variance); });
}

void LearntPrior::add_gradient(const density::MixturePrior& by, nn::Gradient& gradient) const {
    if (!fixed_weights_) gradient.add_rows(logits_, {by.log_weights.data(), 1, components()});
    gradient.add_rows(means_, {by.mean.values().data(), 1, means_.columns});
    gradient.add_rows(log_variances_, {by.log_variance.values().data(), 1, means_.columns});
}

void LearntPrior::split(nn::Parameters& parameters, Index donor, Index empty) const {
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

}  // namespace latent::vae
