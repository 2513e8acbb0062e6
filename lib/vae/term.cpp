#include "vae/term.hpp"

#include <cmath>
#include <functional>

#include "base/threads.hpp"

namespace latent::vae {
namespace {

class Reconstruction : public Term {
public:
    Reconstruction(Matrix<float> Codes::*z, Index batches) : z_(z), batches_(batches) {}

    std::string name() const override { return "reconstruction"; }

    void evaluate(const Step& step, float weight, std::span<float> losses) override {
        const Model& model = step.model;
        const Likelihood& likelihood = *model.likelihood;
        auto target = step.batches[0].target;
        target.rows *= batches_;  // the others follow it in memory
        row_losses_.resize(target.rows);
        const auto sample = (step.codes.*z_).view().row_range(0, target.rows);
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
            losses[i % losses.size()] += row_losses_[i];
        if (!step.gradient) return;

        likelihood.add_gradient(gradient, *step.gradient);
        sample_gradient_.reshape(sample.rows, sample.columns);
        model.decoder.backward(model.parameters, activations_,
                               gradient.column_range(0, likelihood.outputs()), *step.gradient,
                               sample_gradient_);
        const auto total = (step.code_gradients->*z_).values();
        std::ranges::transform(sample_gradient_.values(), total, total.begin(), std::plus());
    }

private:
    Matrix<float> Codes::*z_;
    Index batches_;
    std::vector<float> row_losses_;
    nn::Activations activations_;
    nn::AlignedMatrix output_gradient_;
    Matrix<float> sample_gradient_;
};

class StandardPrior : public Term {
public:
    std::string name() const override { return "kl"; }

    void evaluate(const Step& step, float weight, std::span<float> losses) override {
        for (Index i = 0; i < std::ssize(losses); ++i) {
            losses[i] = 0;
            for (Index j = 0; j < step.codes.mean.columns(); ++j) {
                const float mean = step.codes.mean(i, j);
                const float log_variance = step.codes.log_variance(i, j);
                losses[i] += standard_kl(mean, log_variance);
                if (!step.code_gradients) continue;
                step.code_gradients->mean(i, j) += weight * mean;
                step.code_gradients->log_variance(i, j) +=
                    weight * (std::exp(log_variance) - 1) / 2;
            }
        }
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
