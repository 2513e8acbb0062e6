#pragma once

#include "zsl/model/options.hpp"
#include "zsl/validation/cross_validation.hpp"

namespace latent::zsl {

/// What a recipe returns: a VAE for all seen classes, and what cross-validation chose for it.
struct Fit {
    vae::Model model;
    Record trace;
    Index epochs;
    CvScore score;
    Predictor predictor;
    Hyperparameters hyperparameters{};   ///< of the linear recipe
    double fine_tuning_temperature = 0;  ///< the same
    bool em_is_safe = true;              ///< the same; see em_is_safe_on_folds()
};

/// The default recipe: a linear VAE by PCA, shrinkage LDA and metric fine-tuning. It tries
/// transductive EM on the folds only if there are `unlabeled` rows.
Fit fit_linear(const ClassCrossValidation& cv, bool unlabeled, const Options& options,
               Progress& progress);

/// The same on other rows, with all that `fit` has chosen.
vae::Model refit_linear(const ClassCrossValidation& cv, const Fit& fit, const Options& options);

/// VZSL as published (Wang et al. 2018). `unlabeled` may be null; `prior` gives the unseen classes.
Fit fit_paper(const ClassCrossValidation& cv, const Rows& unlabeled, const Prior& prior,
              const Options& options, Progress& progress);

}  // namespace latent::zsl
