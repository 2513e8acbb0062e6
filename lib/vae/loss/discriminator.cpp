#include <cmath>
#include <numeric>

#include "vae/loss/penalties.hpp"

namespace latent::vae {
namespace {

/// Its logit, that a code is a sample, estimates log q(z) less the log density of the reference.
class Discriminator : public Term {
public:
    Discriminator(Model& model, const std::vector<Index>& hidden, Reference reference, Index seed)
        : network_(model.parameters, "discriminator", model.posterior.units(),
                   nn::mlp_layers(hidden, 1)),
          reference_(reference),
          seed_(seed) {
        network_.initialise(model.parameters, Random(seed, "discriminator"));
    }

    std::string name() const override { return "discriminator"; }

    void evaluate(const Step& step, float weight, std::span<float> losses) override {
        // Its estimates change as it learns, so it is left out of the validation loss.
        std::ranges::fill(losses, 0);
        if (!step.gradient) return;
        const Index rows = std::ssize(losses);
        set_codes(step, rows);
        const nn::Parameters& parameters = step.model.parameters;
        const auto logits = network_.forward(parameters, codes_, activations_, step.precision);

        // The encoder minimises the logits of the samples, with the discriminator held fixed.
        by_logits_.reshape(2 * rows, 1);
        by_codes_.reshape(2 * rows, codes_.columns());
        for (Index i = 0; i < 2 * rows; ++i) by_logits_(i, 0) = i < rows ? weight : 0;
        network_.backward(parameters, activations_, by_logits_, nullptr, by_codes_);
        const auto total = step.code_gradients->sample.values().first(rows * codes_.columns());
        std::ranges::transform(total, by_codes_.values(), total.begin(), std::plus());

        // The discriminator minimises its cross-entropy, with the codes held fixed.
        for (Index i = 0; i < 2 * rows; ++i) {
            if (i < rows) losses[i] = logits(i, 0);
            by_logits_(i, 0) = (1 / (1 + std::exp(-logits(i, 0))) - (i < rows ? 1.F : 0.F)) /
                               static_cast<float>(rows);
        }
        network_.backward(parameters, activations_, by_logits_, step.gradient);
    }

private:
    /// Sets codes_ to the samples, and below them as many from the reference.
    void set_codes(const Step& step, Index rows) {
        const Matrix<float>& z = step.codes.sample;
        codes_.reshape(2 * rows, z.columns());
        std::ranges::copy(z.values().first(rows * z.columns()), &codes_(0, 0));
        Random random(seed_, "shuffled codes", step.number);
        if (reference_ == Reference::prior)
            return random.fill_normal(codes_.values().subspan(rows * z.columns()));
        order_.resize(rows);
        std::iota(order_.begin(), order_.end(), 0);
        for (Index first = 0; const auto& group : step.model.posterior.latent_spec().groups) {
            random.shuffle(order_);
            for (Index i = 0; i < rows; ++i)
                std::copy_n(&z(order_[i], first), group.size, &codes_(rows + i, first));
            first += group.size;
        }
    }

    nn::Sequential network_;
    Reference reference_;
    Index seed_;
    std::vector<Index> order_;
    Matrix<float> codes_;
    Matrix<float> by_logits_;
    Matrix<float> by_codes_;
    nn::Activations activations_;
};

}  // namespace

std::shared_ptr<Term> discriminator_term(Model& model, const std::vector<Index>& hidden,
                                         Reference reference, Index seed) {
    return std::make_shared<Discriminator>(model, hidden, reference, seed);
}

}  // namespace latent::vae
