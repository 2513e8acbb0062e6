#pragma once

#include "math/product/matmul.hpp"
#include "zsl/model/prior.hpp"

namespace latent::zsl {

enum class Recipe { linear, paper };
inline Strings names(Recipe /*tag*/) {
    return {"default", "paper"};
}

/// train() resolves those that are not set, except `epochs`: that is left to early stopping.
struct Options {
    /// Whether any is set that only a regression on attributes has a use for.
    bool ask_for_regression() const {
        return recipe == Recipe::paper || margin || latent || epochs || batch_size || learning_rate;
    }

    Recipe recipe = Recipe::linear;
    Candidates unlabeled_classes = Candidates::all;
    std::optional<double> margin{};
    std::optional<Index> latent{};
    std::optional<std::vector<Index>> hidden{};
    std::optional<Index> epochs{};
    std::optional<Index> batch_size{};
    std::optional<double> learning_rate{};
    std::optional<Precision> precision{};
    Index seed = 0;
    bool model_only = false;  ///< no class may then learn from just one or two rows
};

/// Of the input columns: each to unit variance, all by one common scale, or log-normalised.
enum class Normalisation { standard, common, logarithmic };
inline Strings names(Normalisation /*tag*/) {
    return {"standard", "common", "logarithmic"};
}

/// What the linear recipe chooses by cross-validation.
struct Hyperparameters {
    auto operator<=>(const Hyperparameters&) const = default;  // NOLINT(modernize-use-nullptr)
    void serialize(auto& archive) { archive(normalisation, shrinkage, kernel); }

    Normalisation normalisation = Normalisation::standard;
    double shrinkage = 0.5;  ///< of LDA
    KernelParams kernel{};
};

}  // namespace latent::zsl
