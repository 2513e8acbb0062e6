#pragma once

#include <array>

#include "vade/init/start.hpp"
#include "vade/options.hpp"
#include "vade/prior.hpp"
#include "vae/train/trainer.hpp"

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

/// KL(q(z,c|x) ‖ p(z,c)): with the reconstruction, the ELBO. Unless the weights are fixed, a
/// component that wins no row in whole epochs of at least `patience` steps is re-seeded, by
/// splitting the one with the most rows.
class MixtureKl : public ClusterTerm {
public:
    explicit MixtureKl(const Prior& mixture, Index patience = 100)
        : ClusterTerm(mixture), patience_(patience) {}

    std::string name() const override { return "kl"; }
    void begin_epoch(vae::Model& model, Index epoch) override;
    Record save() const override {
        return {{{"reseeded", reseeded_}, {"steps", steps_}}, {{"wins", Array::of(wins_)}}};
    }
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

/// Adds the losses by which a row, and a partner of it, must get the row's label in `start`, which
/// must outlive the phase. The partner is a neighbour in its graph. For an image it may be the row
/// itself, and is augmented.
void add_graph_terms(vae::Phase& phase, const Prior& prior, const Start& start, const Rows& rows,
                     const Options& options, Index seed);

/// The names of those two losses in the trace.
inline constexpr std::array graph_term_names{"start", "neighbours"};

}  // namespace latent::vade
