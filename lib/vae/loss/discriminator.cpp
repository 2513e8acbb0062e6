#include <cmath>
#include <numeric>

#include "vae/loss/penalties.hpp"

namespace latent::vae {
namespace {

/// The network's output is the log-odds that a code is a true draw, and so log q(z) − Σ log
/// q(group).
class Discriminator : public Term {
public:
    Discriminator(Model& model, const std::vector<Index>& hidden, Index seed)
        : network_(model.parameters, "discriminator",
                   layer_widths(model.posterior.units(), hidden, 1)),
          seed_(seed) {
        network_.initialise(model.parameters, Random(seed, "discriminator"));
    }

    std::string name() const override { return "discriminator"; }

    void evaluate(const Step& step, float weight, std::span<float> losses) override {
        // A judge that is still learning cannot compare epochs, so it has no say in validation.
        std::ranges::fill(losses, 0);
        if (!step.gradient) return;
        const Index rows = std::ssize(losses);
        deal(step, rows);
        const nn::Parameters& parameters = step.model.parameters;
        const auto odds = network_.forward(parameters, codes_, activations_, step.precision);

        // The encoder lowers the odds of the true draws, and the discriminator is left as it is.
        by_odds_.reshape(2 * rows, 1);
        by_codes_.reshape(2 * rows, codes_.columns());
        for (Index i = 0; i < 2 * rows; ++i) by_odds_(i, 0) = i < rows ? weight : 0;
        network_.backward(parameters, activations_, by_odds_, nullptr, by_codes_);
        const auto total = step.code_gradients->sample.values().first(rows * codes_.columns());
        std::ranges::transform(total, by_codes_.values(), total.begin(), std::plus());

        // The discriminator lowers its cross-entropy, and the codes are left as they are.
        for (Index i = 0; i < 2 * rows; ++i) {
            if (i < rows) losses[i] = odds(i, 0);
            by_odds_(i, 0) = (1 / (1 + std::exp(-odds(i, 0))) - (i < rows ? 1.F : 0.F)) /
                             static_cast<float>(rows);
        }
        network_.backward(parameters, activations_, by_odds_, step.gradient);
    }

    Record save() const override { return {{{"steps", steps_}}, {}}; }
    void restore(const Record& state) override { steps_ = state.integer("steps"); }

private:
    /// The draws, and below them the same with each group dealt out afresh.
    void deal(const Step& step, Index rows) {
        const Matrix<float>& z = step.codes.sample;
        codes_.reshape(2 * rows, z.columns());
        std::ranges::copy(z.values().first(rows * z.columns()), &codes_(0, 0));
        order_.resize(rows);
        std::iota(order_.begin(), order_.end(), 0);
        Random random(seed_, "shuffled codes", steps_++);
        for (Index first = 0; const auto& group : step.model.posterior.latent_spec().groups) {
            random.shuffle(order_);
            for (Index i = 0; i < rows; ++i)
                std::copy_n(&z(order_[i], first), group.size, &codes_(rows + i, first));
            first += group.size;
        }
    }

    nn::Network network_;
    Index seed_;
    Index steps_ = 0;
    std::vector<Index> order_;
    Matrix<float> codes_;
    Matrix<float> by_odds_;
    Matrix<float> by_codes_;
    nn::Activations activations_;
};

}  // namespace

std::shared_ptr<Term> discriminator_term(Model& model, const std::vector<Index>& hidden,
                                         Index seed) {
    return std::make_shared<Discriminator>(model, hidden, seed);
}

}  // namespace latent::vae
