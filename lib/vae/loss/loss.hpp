#pragma once

#include <functional>
#include <optional>

#include "vae/loss/term.hpp"

/// Every objective of vae-train is five weights, and perhaps one further term.
namespace latent::vae {

enum class Preset { elbo, beta, tcvae, hfvae, capacity, factor, info, dip };
inline Strings names(Preset /*tag*/) {
    return {"elbo", "beta", "tcvae", "hfvae", "capacity", "factor", "info", "dip"};
}

/// p(z) in training. It makes the latent variables independent.
struct Prior {
    bool is_standard() const { return kind == "vae"; }

    std::string kind = "vae";                            ///< of the stage that knows it afterwards
    std::shared_ptr<Term> term = standard_prior_term();  ///< KL(q(z|x) ‖ p(z))
    /// A unit's part in that.
    std::function<float(const density::LatentSpec&, Index unit, float mean, float log_variance)>
        unit_kl = &density::LatentSpec::standard_kl;
};

struct LossOptions {
    /// Sets the weights that are not set, except those whose term the layout does not have.
    void resolve(const density::LatentSpec& latent_spec);
    /// Whether nothing but reconstruction counts.
    bool is_plain() const;
    void save(Record& stage) const;

    Prior prior{};
    Preset preset = Preset::elbo;
    double reconstruction = 1;
    std::optional<double> beta{};  ///< for any of the next four that are not set
    std::optional<double> information{};
    std::optional<double> correlation{};
    std::optional<double> group_correlation{};
    std::optional<double> dimension{};

    double capacity = 15;
    double capacity_weight = 4;
    double factor_weight = 20;
    std::vector<Index> discriminator{256, 256};
    double mmd_weight = 1000;
    Index dip_type = 2;
    double dip_weight = 20;
    std::optional<double> dip_diagonal_weight{};
};

/// What the terms must know of the training.
struct Course {
    Index rows;
    Index epochs;
    Index batch_size;
    double warm_up;
    Index seed;
};

/// `options` must have been resolved.
std::vector<WeightedTerm> loss_terms(Model& model, const LossOptions& options,
                                     const Course& course);

}  // namespace latent::vae
