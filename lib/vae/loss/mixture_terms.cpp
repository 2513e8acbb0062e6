#include "vae/loss/mixture_terms.hpp"

#include <cmath>
#include <numeric>

#include "math/softmax.hpp"

namespace latent::vae {

void MixtureTerm::evaluate(const Step& step, float weight, std::span<float> losses) {
    prior.read(step.model.parameters, values_);
    const density::DiagonalGaussians posteriors{step.codes.mean, step.codes.log_variance};
    table_.reshape(rows(step), prior.components());
    values_.log_joint(posteriors, table_);
    score(step, table_, losses);
    if (!step.gradient) return;

    gradient_ = values_;  // for its shape
    std::ranges::fill(gradient_.log_weights, 0);
    fill(gradient_.mean.view(), 0);
    fill(gradient_.log_variance.view(), 0);
    for (Index i = 0; i < table_.rows(); ++i) {
        for (Index c = 0; c < table_.columns(); ++c) {
            gradient_.log_weights[c] += weight * table_(i, c);
            table_(i, c) *= -weight;  // by KL_c
        }
    }
    const float total = std::reduce(gradient_.log_weights.begin(), gradient_.log_weights.end());
    for (Index c = 0; c < table_.columns(); ++c)  // through the softmax of the logits
        gradient_.log_weights[c] -= total * std::exp(values_.log_weights[c]);
    add_pairwise_kl_gradient(posteriors, values_.components(), table_,
                             {step.code_gradients->mean, step.code_gradients->log_variance},
                             {gradient_.mean, gradient_.log_variance});
    prior.add_gradient(gradient_, *step.gradient);
}

void MixtureKl::score(const Step& step, MatrixView<float> log_joint, std::span<float> losses) {
    if (step.gradient) ++steps_;
    for (Index i = 0; i < log_joint.rows; ++i) {
        const auto row = log_joint.row(i);
        if (step.gradient) ++wins_[std::ranges::max_element(row) - row.begin()];
        losses[i] = -softmax(row);
        for (float& responsibility : row) responsibility = -responsibility;
    }
}

void MixtureKl::begin_epoch(Model& model, Index /*epoch*/) {
    if (steps_ < patience_ || prior.has_fixed_weights()) return;
    steps_ = 0;
    for (Index c = 0; c < prior.components(); ++c) {
        const auto largest = std::ranges::max_element(wins_);
        if (wins_[c] > 0 || *largest < 2) continue;
        prior.split(model.parameters, largest - wins_.begin(), c);
        wins_[c] = *largest /= 2;
        ++reseeded_;
    }
    std::ranges::fill(wins_, 0);
}

void MixtureKl::restore(const Record& state) {
    reseeded_ = state.integer("reseeded");
    steps_ = state.integer("steps");
    wins_ = state.array("wins", {prior.components()}).to_vector<Index>();
}

}  // namespace latent::vae
