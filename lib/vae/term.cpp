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
                               gradient.column_range(0, likelihood.outputs()), step.gradient,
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
        for (Index i = 0; i < std::ssize(losses); ++i) losses[i] = standard_kl(step, i, weight);
    }
};

}  // namespace

float standard_kl(const Step& step, Index row, float weight) {
    const density::Layout& layout = step.model.posterior.layout();
    float total = 0;
    for (Index j = 0; j < layout.units(); ++j) {
        const float mean = step.codes.mean(row, j);
        const float log_variance = step.codes.log_variance(row, j);
        total += layout.standard_kl(j, mean, log_variance);
        if (!step.code_gradients || weight == 0) continue;
        const bool normal =
            layout.choices[j] == 0;  // what is the same for all choices does not count
        step.code_gradients->mean(row, j) += weight * (normal ? mean : log_variance);
        step.code_gradients->log_variance(row, j) +=
            normal ? weight * (std::exp(log_variance) - 1) / 2 : 0;
    }
    return total;
}

std::shared_ptr<Term> reconstruction_term(Matrix<float> Codes::*z, Index batches) {
    return std::make_shared<Reconstruction>(z, batches);
}

std::shared_ptr<Term> standard_prior_term() {
    return std::make_shared<StandardPrior>();
}

}  // namespace latent::vae
