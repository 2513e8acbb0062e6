#pragma once

#include "vae/model.hpp"
#include "zsl/model/prior.hpp"

namespace latent::zsl {

enum class Recipe { standard, paper };
inline Strings names(Recipe /*tag*/) {
    return {"default", "paper"};
}

/// What is not set is chosen, and the choice is stored here.
struct Options {
    Recipe recipe = Recipe::standard;
    double margin = 1;
    Candidates unlabeled_classes = Candidates::all;
    std::optional<Index> latent{};
    std::optional<std::vector<Index>> hidden{};
    std::optional<Index> epochs{};
    std::optional<Index> batch_size{};
    std::optional<double> learning_rate{};
    std::optional<Precision> precision{};
    Index seed = 0;
};

/// What a recipe gives.
struct Fit {
    vae::Model model;
    CvScore cv_score;  ///< on held-out classes
    Record findings;   ///< its choices and its trace
};

}  // namespace latent::zsl
