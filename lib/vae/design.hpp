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
    std::optional<Family> likelihood{};
    std::optional<Variance> variance{};
    std::optional<density::Layout> groups{};  ///< in place of `latent`
};

/// An untrained model for `table`. The choices made are stored in `options`.
Model design_model(const Table& table, DesignOptions& options, Index seed, Progress& progress);

}  // namespace latent::vae
