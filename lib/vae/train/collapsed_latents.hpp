#pragma once

#include "gmm/model/mixture.hpp"
#include "vae/model.hpp"

namespace latent::vae {

/// How a trained model uses its latent units, measured on a sample of the rows.
struct LatentUsage {
    /// The mean for each unit, against a Gaussian with the prior's moments.
    std::vector<double> kl;
    double total_kl = 0;
    Index active = 0;  ///< the units that have not collapsed
    double elbo = 0;   ///< the mean per row
};

/// Finds the units whose posterior has collapsed. If the loss has kept them `near_prior`, it makes
/// the normal ones exactly N(0, 1), but leaves the strongest if none is active. Otherwise the
/// decoder expects other values, and they are only counted. Under a `mixture` prior such a unit
/// gets the mixture's mean and variance instead, for every row and in every component.
///
/// The mean of a collapsed unit is a faint, arbitrary function of the row. A later stage that is
/// invariant to scale, as a mixture is, would give it as much weight as an active unit.
LatentUsage prune_collapsed_latents(Model& model, const RowSource& data, bool near_prior,
                                    std::optional<gmm::Mixture>& mixture);

}  // namespace latent::vae
