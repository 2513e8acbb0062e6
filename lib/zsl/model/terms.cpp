#include "zsl/model/terms.hpp"

#include <cmath>

#include "math/softmax.hpp"
#include "vae/inference.hpp"

namespace latent::zsl {

float margin_loss(std::span<float> divergences, Index label, float margin) {
    const float own = divergences[label];
    for (float& value : divergences) value = own - value;
    const float cross_entropy = softmax(divergences);
    for (float& p : divergences) p *= -margin;
    divergences[label] += 1;
    return (1 - margin) * own + margin * cross_entropy;
}

void sharpen(MatrixView<float> probabilities) {
    std::vector<double> sizes(probabilities.columns, 1e-30);
    for (Index i = 0; i < probabilities.rows; ++i)
        std::ranges::transform(sizes, probabilities.row(i), sizes.begin(), std::plus());
    for (Index i = 0; i < probabilities.rows; ++i) {
        float total = 0;
        for (Index c = 0; c < probabilities.columns; ++c)
            total += probabilities(i, c) *= static_cast<float>(probabilities(i, c) / sizes[c]);
        for (float& p : probabilities.row(i)) p /= total;
    }
}

void MarginTerm::evaluate(const vae::Step& step, float weight, std::span<float> losses) {
    const auto components = classes(step);
    const density::DiagonalGaussians posteriors{step.codes.mean, step.codes.log_variance};
    table_.reshape(rows(step), components.mean.rows);
    pairwise_kl(posteriors, components, table_);
    const Index labelled = std::ssize(losses);
    for (Index i = 0; i < labelled; ++i) {
        losses[i] =
            margin_loss(table_.row(i).first(seen), labels_[step.batches[0].rows[i]], margin_);
        std::ranges::fill(table_.row(i).subspan(seen), 0);
    }
    for (Index i = 0; labelled + i < table_.rows(); ++i)
        losses[i % labelled] += unlabeled_loss(step, i, table_.row(labelled + i));
    if (!step.gradient) return;

    for (float& value : table_.values()) value *= weight;
    for (auto* part : {&gradient_.mean, &gradient_.log_variance}) {
        part->reshape(components.mean.rows, components.mean.columns);
        fill(part->view(), 0);
    }
    add_pairwise_kl_gradient(posteriors, components, table_,
                             {step.code_gradients->mean, step.code_gradients->log_variance},
                             {gradient_.mean, gradient_.log_variance});
    backward(step, gradient_);
}

void PrototypeMargin::backward(const vae::Step& step, const Gaussians& gradient) {
    const auto total =
        step.code_gradients->mean.values().subspan(step.batches[1].first * gradient.mean.columns());
    std::ranges::transform(gradient.mean.values(), total, total.begin(), std::plus());
}

density::DiagonalGaussians LinearPriorMargin::classes(const vae::Step& step) {
    kept_attributes_ = attributes_;
    dropout_.step = step.number;
    dropout_.apply(kept_attributes_, nn::Dropout::input_layer);
    return forward(step.model.parameters, kept_attributes_);
}

density::DiagonalGaussians LinearPriorMargin::forward(const nn::Parameters& parameters,
                                                      MatrixView<const float> attributes) {
    const auto both = layer_.forward(parameters, attributes, activations_, Precision::float32);
    const Index units = both.columns / 2;
    return {both.column_range(0, units), both.column_range(units, units)};
}

void LinearPriorMargin::backward(const vae::Step& step, const Gaussians& gradient) {
    const Index units = gradient.mean.columns();
    output_gradient_.reshape(attributes_.rows(), 2 * units);
    for (Index c = 0; c < attributes_.rows(); ++c) {
        std::ranges::copy(gradient.mean.row(c), &output_gradient_(c, 0));
        std::ranges::copy(gradient.log_variance.row(c), &output_gradient_(c, units));
    }
    layer_.backward(step.model.parameters, activations_, output_gradient_, step.gradient);
}

std::span<float> LinearPriorMargin::candidate_logits(std::span<float> divergences) const {
    for (Index c = 0; c < std::ssize(divergences); ++c)
        divergences[c] = (c < seen ? 0 : transductive_.unseen_bias) - divergences[c];
    return divergences.subspan(transductive_.first_candidate);
}

void LinearPriorMargin::begin_epoch(vae::Model& model, Index /*epoch*/) {
    if (!transductive_.rows) return;
    const auto encoding = vae::encode(model, *transductive_.rows);
    Matrix<float> table(encoding.mean.rows(), attributes_.rows());
    pairwise_kl(encoding.posteriors(), gaussians(model.parameters), table);
    for (Index i = 0; i < table.rows(); ++i) softmax(candidate_logits(table.row(i)));
    targets_ = copy_of<float>(table.view().column_range(
        transductive_.first_candidate, table.columns() - transductive_.first_candidate));
    sharpen(targets_);
}

float LinearPriorMargin::unlabeled_loss(const vae::Step& step, Index i,
                                        std::span<float> divergences) const {
    const auto targets = targets_.row(step.batches[1].rows[i]);
    const auto logits = candidate_logits(divergences);
    const float largest = std::ranges::max(logits);
    float loss = 0;
    for (std::size_t c = 0; c < logits.size(); ++c) {
        logits[c] -= largest;
        if (targets[c] > 0) loss += targets[c] * (std::log(targets[c]) - logits[c]);
    }
    loss += softmax(logits);
    std::ranges::transform(targets, logits, logits.begin(), std::minus());
    std::ranges::fill(divergences.first(transductive_.first_candidate), 0);
    return loss;
}

}  // namespace latent::zsl
