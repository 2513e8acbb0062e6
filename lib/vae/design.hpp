#pragma once

#include <optional>

#include "base/progress.hpp"
#include "vae/likelihood/family.hpp"
#include "vae/model.hpp"

/// The choice of a model for a table, from its shape and the range of its values.
namespace latent::vae {

struct DesignOptions {
    std::optional<Index> latent{};
    std::optional<std::vector<Index>> hidden{};
    std::optional<FamilyName> likelihood{};
    std::optional<Variance> variance{};
    std::optional<density::LatentSpec> groups{};  ///< in place of `latent`
};

/// The options with defaults for those that apply and are not set.
DesignOptions resolve(DesignOptions options, const Table& table, const Summary& summary,
                      Progress& progress);

/// An untrained model for `table`. The options must be resolved.
Model design_model(const Table& table, const Summary& summary, const DesignOptions& options,
                   Index seed);

}  // namespace latent::vae
