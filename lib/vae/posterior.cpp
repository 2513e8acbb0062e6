#include "vae/posterior.hpp"

#include <cmath>

#include "math/softmax.hpp"

namespace latent::vae {
namespace {

constexpr float log_variance_limit = 20;
constexpr float concrete_temperature = 0.66F;

// y = softmax((log p + Gumbel noise) / τ)
void concrete_forward(std::span<const float> logits, Random& noise, Codes& codes, Index row,
                      Index first) {
    const auto probabilities = codes.mean.row(row).subspan(first, logits.size());
    const auto sample = codes.sample.row(row).subspan(first, logits.size());
    std::ranges::copy(logits, probabilities.begin());
    const float log_total = softmax(probabilities);
    for (Index k = 0; k < std::ssize(logits); ++k) {
        codes.log_variance(row, first + k) = logits[k] - log_total;
        sample[k] = (logits[k] - static_cast<float>(std::log(-std::log(noise.uniform())))) /
                    concrete_temperature;
    }
    softmax(sample);
}

void concrete_backward(const Codes& codes, const Codes& gradients, Index row, Index first,
                       std::span<float> by_logits) {
    float along_sample = 0;
    for (Index j = first; j < first + std::ssize(by_logits); ++j)
        along_sample += codes.sample(row, j) * gradients.sample(row, j);
    float total = 0;
    for (Index j = first; j < first + std::ssize(by_logits); ++j) {  // first by log p
        total += by_logits[j - first] =
            gradients.log_variance(row, j) + gradients.mean(row, j) * codes.mean(row, j) +
            codes.sample(row, j) * (gradients.sample(row, j) - along_sample) / concrete_temperature;
    }
    for (Index k = 0; k < std::ssize(by_logits); ++k)
        by_logits[k] -= total * codes.mean(row, first + k);
}

}  // namespace

float output_for_log_variance(float log_variance) {
    constexpr float unsaturated = 0.95F;  // at 1 the output would be infinite
    const float ratio = std::clamp(log_variance / log_variance_limit, -unsaturated, unsaturated);
    return log_variance_limit * ratio / std::sqrt(1 - ratio * ratio);
}

Posterior::Posterior(density::LatentSpec latents)
    : latent_spec_(std::move(latents)), categoricals_(latent_spec_.categoricals()) {
    for (Index j = 0; j < units(); ++j) {
        if (latent_spec_.choices[j] == 0) normal_units_.push_back(j);
    }
}

// log v = s / √(1 + (s/limit)²), which unlike a clamp always has a gradient; z = m + √v·ε
void Posterior::forward(std::span<const float> encoded, Random noise, Codes& codes, Index row,
                        bool sampled) const {
    const auto sample = codes.sample.row(row);
    if (sampled) noise.fill_normal(sample);
    for (Index output = units(); const Index j : normal_units_) {
        const float s = encoded[output++];
        const float log_variance =
            s / std::sqrt(1 + s * s / (log_variance_limit * log_variance_limit));
        codes.mean(row, j) = encoded[j];
        codes.log_variance(row, j) = log_variance;
        sample[j] = sampled ? encoded[j] + std::exp(log_variance / 2) * sample[j] : encoded[j];
    }
    for (const auto& variable : categoricals_)
        concrete_forward(encoded.subspan(variable.first, variable.choices), noise, codes, row,
                         variable.first);
}

void Posterior::backward(const Codes& codes, const Codes& gradients, Index row,
                         std::span<float> by_encoded) const {
    for (Index output = units(); const Index j : normal_units_) {
        const float by_sample = gradients.sample(row, j);
        const float by_log_variance = gradients.log_variance(row, j) +
                                      by_sample * (codes.sample(row, j) - codes.mean(row, j)) / 2;
        const float ratio = codes.log_variance(row, j) / log_variance_limit;
        const float slope_base = std::max(1 - ratio * ratio, 0.F);
        by_encoded[j] = gradients.mean(row, j) + by_sample;
        by_encoded[output++] = by_log_variance * slope_base * std::sqrt(slope_base);
    }
    for (const auto& variable : categoricals_)
        concrete_backward(codes, gradients, row, variable.first,
                          by_encoded.subspan(variable.first, variable.choices));
}

void Posterior::make_one_hot(std::span<float> sample) const {
    for (const auto& variable : categoricals_) {
        const auto parts = sample.subspan(variable.first, variable.choices);
        const auto largest = std::ranges::max_element(parts);
        std::ranges::fill(parts, 0);
        *largest = 1;
    }
}

}  // namespace latent::vae
