#pragma once

#include <optional>

#include "vae/loss/term.hpp"

/// Every objective of vae-train is five weights, on the reconstruction and on the four parts of the
/// KL (Esmaeili and others, 2019), and perhaps one penalty.
namespace latent::vae {

/// The values of --objective. Those from `capacity` on have a penalty.
enum class Preset { elbo, beta, tcvae, hfvae, capacity, factor, info, dip, aae };
inline Strings names(Preset /*tag*/) {
    return {"elbo", "beta", "tcvae", "hfvae", "capacity", "factor", "info", "dip", "aae"};
}

struct LossOptions {
    /// Whether only the reconstruction counts, as in a plain autoencoder.
    bool is_autoencoder() const;
    /// Whether the parts of the KL differ in weight, so that q(z) is estimated from each minibatch.
    bool needs_aggregate_posterior() const;
    void save(Record& stage) const;

    Preset preset = Preset::elbo;
    double reconstruction_weight = 1;
    std::optional<double> beta{};  ///< the default of the next four
    std::optional<double> mi_weight{};
    std::optional<double> tc_weight{};
    std::optional<double> group_tc_weight{};
    std::optional<double> dimension_weight{};

    double capacity = 15;
    double capacity_weight = 4;
    double factor_weight = 20;
    std::vector<Index> discriminator{256, 256};
    double adversarial_weight = 1;
    double mmd_weight = 1000;
    Index dip_type = 2;
    double dip_weight = 20;
    std::optional<double> dip_diagonal_weight{};

    Index anchors = 0;  ///< how many of the first latent units
    double anchor_weight = 0.5;
};

/// The options with the preset's weights for those that apply to these latents and are not set.
LossOptions resolve(LossOptions options, const density::LatentSpec& latents);

/// What the terms must know of the training.
struct TrainingInfo {
    Index rows;
    Index epochs;
    Index batch_size;
    double warm_up;
    Index seed;
};

/// The options must be resolved. `prior_kl` replaces the KL to the standard prior; since that one
/// alone is made of the four parts, their weights must then be equal.
std::vector<WeightedTerm> loss_terms(Model& model, const LossOptions& options,
                                     const TrainingInfo& training,
                                     const std::shared_ptr<Term>& prior_kl = {});

}  // namespace latent::vae
