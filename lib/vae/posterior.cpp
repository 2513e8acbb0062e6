#include "vae/posterior.hpp"

#include <cmath>

#include "density/mixture_prior.hpp"

namespace latent::vae {
namespace {

constexpr float log_variance_limit = 20;
constexpr float concrete_temperature = 0.66F;

// y = softmax((log p + Gumbel noise) / τ)
void relax_choice(std::span<const float> logits, Random& noise, Codes& codes, Index row,
                  Index first) {
    const auto chances = codes.mean.row(row).subspan(first, logits.size());
    const auto sample = codes.sample.row(row).subspan(first, logits.size());
    std::ranges::copy(logits, chances.begin());
    const float log_total = density::softmax(chances);
    for (Index k = 0; k < std::ssize(logits); ++k) {
        codes.log_variance(row, first + k) = logits[k] - log_total;
        sample[k] = (logits[k] - static_cast<float>(std::log(-std::log(noise.uniform())))) /
                    concrete_temperature;
    }
    density::softmax(sample);
}

void pass_choice_back(const Codes& codes, const Codes& gradients, Index row, Index first,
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

void Codes::reshape(Index rows, Index units) {
    for (auto* matrix : {&mean, &log_variance, &sample}) matrix->reshape(rows, units);
}

float output_for_log_variance(float log_variance) {
    const float reach = std::clamp(log_variance / log_variance_limit, -0.95F, 0.95F);
    return log_variance_limit * reach / std::sqrt(1 - reach * reach);
}

Posterior::Posterior(density::LatentSpec latents)
    : latent_spec_(std::move(latents)), categoricals_(latent_spec_.categoricals()) {
    for (Index j = 0; j < units(); ++j) {
        if (latent_spec_.choices[j] == 0) normal_units_.push_back(j);
    }
}

// log v = s / √(1 + (s/limit)²), which unlike a clamp always has a gradient; z = m + √v·ε
void Posterior::forward(std::span<const float> head, Random noise, Codes& codes, Index row,
                        bool draws) const {
    const auto sample = codes.sample.row(row);
    if (draws) noise.fill_normal(sample);
    for (Index output = units(); const Index j : normal_units_) {
        const float s = head[output++];
        const float log_variance =
            s / std::sqrt(1 + s * s / (log_variance_limit * log_variance_limit));
        codes.mean(row, j) = head[j];
        codes.log_variance(row, j) = log_variance;
        sample[j] = draws ? head[j] + std::exp(log_variance / 2) * sample[j] : head[j];
    }
    for (const auto& variable : categoricals_)
        relax_choice(head.subspan(variable.first, variable.choices), noise, codes, row,
                     variable.first);
}

void Posterior::backward(const Codes& codes, const Codes& gradients, Index row,
                         std::span<float> head_gradient) const {
    for (Index output = units(); const Index j : normal_units_) {
        const float by_sample = gradients.sample(row, j);
        const float by_log_variance = gradients.log_variance(row, j) +
                                      by_sample * (codes.sample(row, j) - codes.mean(row, j)) / 2;
        const float reach = codes.log_variance(row, j) / log_variance_limit;
        const float room = std::max(1 - reach * reach, 0.F);
        head_gradient[j] = gradients.mean(row, j) + by_sample;
        head_gradient[output++] = by_log_variance * room * std::sqrt(room);
    }
    for (const auto& variable : categoricals_)
        pass_choice_back(codes, gradients, row, variable.first,
                         head_gradient.subspan(variable.first, variable.choices));
}

void Posterior::harden(std::span<float> sample) const {
    for (const auto& variable : categoricals_) {
        const auto parts = sample.subspan(variable.first, variable.choices);
        const auto largest = std::ranges::max_element(parts);
        std::ranges::fill(parts, 0);
        *largest = 1;
    }
}

}  // namespace latent::vae
