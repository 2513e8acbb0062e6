#pragma once

#include "vade/prior.hpp"
#include "vae/loss/term.hpp"

/// The terms of the loss that involve the mixture. γ is q(c|x).
namespace latent::vade {

/// A term that depends on the codes through l_c = log π_c − KL_c alone.
class ClusterTerm : public vae::Term {
public:
    explicit ClusterTerm(const Prior& mixture) : prior(mixture) {}

    void evaluate(const vae::Step& step, float weight, std::span<float> losses) final;

protected:
    /// Sets the losses, and replaces `log_joint` by the gradient of their sum.  [rows × K]
    virtual void score(const vae::Step& step, MatrixView<float> log_joint,
                       std::span<float> losses) = 0;
    /// How many of the step's codes it needs.
    virtual Index rows(const vae::Step& step) const { return step.batches[0].size(); }

    Prior prior;

private:
    density::MixturePrior values_;
    density::MixturePrior gradient_;
    Matrix<float> table_;
};

/// KL(q(z,c|x) ‖ p(z,c)): with the reconstruction, the ELBO. A component that wins no row in whole
/// epochs of at least `patience` steps is re-seeded, by splitting the one with the most rows.
class MixtureKl : public ClusterTerm {
public:
    explicit MixtureKl(const Prior& mixture, Index patience = 100)
        : ClusterTerm(mixture), patience_(patience) {}

    std::string name() const override { return "kl"; }
    void begin_epoch(vae::Model& model, Index epoch) override;
    Record save() const override;
    void restore(const Record& state) override;

    Index reseeded() const { return reseeded_; }

private:
    void score(const vae::Step& step, MatrixView<float> log_joint,
               std::span<float> losses) override;

    Index patience_;
    Index steps_ = 0;  // in which the wins were counted
    std::vector<Index> wins_ = std::vector<Index>(prior.components());
    Index reseeded_ = 0;
};

/// Pseudo-label cross-entropy: −log γ of the row's cluster in `labels`.
std::shared_ptr<vae::Term> pseudo_label_term(const Prior& prior, std::vector<Index> labels);

/// Neighbour consistency: −log Σ_c γ_c·γ′_c, for a row and its partner in the second batch.
std::shared_ptr<vae::Term> neighbour_term(const Prior& prior);

}  // namespace latent::vade
