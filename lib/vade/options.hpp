#pragma once

#include "vae/design.hpp"

namespace latent::vade {

enum class Recipe { graph, paper };

inline Strings names(Recipe /*tag*/) {
    return {"default", "paper"};
}

/// What is not set is chosen by the recipe.
struct Options {
    Index clusters = 0;
    Recipe recipe = Recipe::graph;
    Index restarts = 1;
    vae::DesignOptions design{};
    std::optional<Index> pretrain_epochs{};
    std::optional<Index> epochs{};
    std::optional<Index> batch_size{};
    std::optional<double> learning_rate{};
    std::optional<Precision> precision{};
    double start_weight = 100;
    double neighbour_weight = 25;
    bool no_image_prior = false;
    Index seed = 0;
    /// A stage whose networks take the place of pre-training. If it has a mixture of as many
    /// components, that is the start.
    std::optional<Record> from{};
};

/// How many clusters a saved stage has; 0 for a plain VAE.
inline Index components_of(const Record& stage) {
    return stage.text("kind") == "vade" ? stage.array("weights", {Record::any}).size() : 0;
}

}  // namespace latent::vade
