#pragma once

#include <optional>

#include "base/progress.hpp"
#include "vae/model.hpp"

/// The choice of a model for a table. The rules look at its shape and the range of its values;
/// vae-train(1) states them.
namespace latent::vae {

/// What is not set is chosen.
struct DesignOptions {
    std::optional<Index> latent{};
    std::optional<std::vector<Index>> hidden{};
    std::optional<FamilyName> likelihood{};
    std::optional<Variance> variance{};
    std::optional<density::LatentSpec> groups{};  ///< in place of `latent`
};

/// Standardised columns. Pixels, and values that are all 0 or 1, share one scale.
Scaling usual_scaling(const Table& table, const Summary& summary);

/// The logarithms of counts per typical row. They share one scale, or the rarest columns, which are
/// mostly noise, would weigh as much as the others.
Scaling logarithmic_scaling(const Table& table, double typical_total);

/// An untrained model for `table`. The choices made are stored in `options`.
Model design_model(const Table& table, DesignOptions& options, Index seed, Progress& progress);

}  // namespace latent::vae
