#pragma once

#include "gmm/model/mixture.hpp"
#include "vae/design.hpp"

namespace latent::vade {

enum class Recipe { graph, paper };

inline Strings names(Recipe /*tag*/) {
    return {"default", "paper"};
}

/// What is not set is chosen by the recipe.
struct Options {
    Index clusters = 0;  ///< 0 to choose their number
    std::optional<double> resolution{};
    std::optional<Index> sample{};  ///< the most rows that are clustered
    Recipe recipe = Recipe::graph;
    Index restarts = 1;
    vae::DesignOptions design{};
    std::optional<Index> pretrain_epochs{};
    std::optional<Index> epochs{};
    std::optional<Index> batch_size{};
    std::optional<double> learning_rate{};
    std::optional<Precision> precision{};
    double start_weight = 20;
    double neighbour_weight = 5;
    bool no_image_prior = false;
    Index seed = 0;
};

/// Takes the place of pre-training.
struct WarmStart {
    vae::Model model;
    std::optional<gmm::Mixture> prior{};  ///< with K components; in place of initialising one
    Record stage{};                       ///< for the levels that it may have stored
};

}  // namespace latent::vade
