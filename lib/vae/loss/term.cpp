#include "vae/loss/term.hpp"

#include <cmath>
#include <functional>

#include "parallel/parallel_for.hpp"
#include "parallel/ranks.hpp"

namespace latent::vae {
namespace {

class Reconstruction : public Term {
public:
    Reconstruction(Matrix<float> Codes::*z, Index batches) : z_(z), batches_(batches) {}

    std::string name() const override { return "reconstruction"; }

    void evaluate(const Step& step, float weight, std::span<float> losses) override {
        const Model& model = step.model;
        const Likelihood& likelihood = *model.likelihood;
        const Index covered = batches_ * std::ssize(losses);
        const auto target = step.targets.row_range(
            0, std::ranges::lower_bound(step.own, covered) - step.own.begin());
        row_losses_.resize(target.rows);
        const auto sample = sample_.reshape(target.rows, model.posterior.units());
        for (Index i = 0; i < sample.rows; ++i)
            std::ranges::copy((step.codes.*z_).row(step.own[i]), &sample(i, 0));
        const auto output =
            model.decoder.forward(model.parameters, sample, activations_, step.precision);
        const auto gradient = output_gradient_.reshape(target.rows, likelihood.gradients());
        parallel_ranges(target.rows, 16, [&](Index first, Index count) {
            likelihood.evaluate(
                model.parameters, output.row_range(first, count), target.row_range(first, count),
                std::span(row_losses_).subspan(first), weight,
                step.gradient ? gradient.row_range(first, count) : MatrixView<float>());
        });
        std::ranges::fill(losses, 0);
        for (std::size_t i = 0; i < row_losses_.size(); ++i)
            losses[step.own[i] % losses.size()] += row_losses_[i];
        ranks::sum(losses);
        if (!step.gradient) return;

        likelihood.add_gradient(gradient, *step.gradient);
        const auto by_sample = sample_gradient_.reshape(sample.rows, sample.columns);
        model.decoder.backward(model.parameters, activations_,
                               gradient.column_range(0, likelihood.outputs()), step.gradient,
                               by_sample);
        for (Index i = 0; i < sample.rows; ++i) {
            const auto total = (step.code_gradients->*z_).row(step.own[i]);
            std::ranges::transform(by_sample.row(i), total, total.begin(), std::plus());
        }
    }

private:
    Matrix<float> Codes::*z_;
    Index batches_;
    std::vector<float> row_losses_;
    nn::Activations activations_;
    nn::AlignedMatrix output_gradient_;
    nn::AlignedMatrix sample_;
    nn::AlignedMatrix sample_gradient_;
};

/// The KL of one row. Adds `weight` times its gradient.
float standard_kl(const Step& step, Index row, float weight) {
    const density::LatentSpec& latent_spec = step.model.posterior.latent_spec();
    float total = 0;
    for (Index j = 0; j < latent_spec.units(); ++j) {
        const float mean = step.codes.mean(row, j);
        const float log_variance = step.codes.log_variance(row, j);
        total += latent_spec.standard_kl(j, mean, log_variance);
        if (!step.code_gradients || weight == 0) continue;
        const bool normal =
            latent_spec.choices[j] == 0;  // what is the same for all choices does not count
        step.code_gradients->mean(row, j) += weight * (normal ? mean : log_variance);
        step.code_gradients->log_variance(row, j) +=
            normal ? weight * (std::exp(log_variance) - 1) / 2 : 0;
    }
    return total;
}

class StandardPrior : public Term {
public:
    std::string name() const override { return "kl"; }

    void evaluate(const Step& step, float weight, std::span<float> losses) override {
        for (Index i = 0; i < std::ssize(losses); ++i) losses[i] = standard_kl(step, i, weight);
    }
};

}  // namespace

std::shared_ptr<Term> reconstruction_term(Matrix<float> Codes::*z, Index batches) {
    return std::make_shared<Reconstruction>(z, batches);
}

std::shared_ptr<Term> standard_prior_term() {
    return std::make_shared<StandardPrior>();
}

}  // namespace latent::vae
