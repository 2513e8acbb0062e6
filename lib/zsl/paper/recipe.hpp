#pragma once

#include "zsl/validation/fit.hpp"

namespace latent::zsl {

/// VZSL as published (Wang et al. 2018). `unlabeled` may be null; `prior` gives the unseen classes.
Fit fit_paper(const ClassCrossValidation& cv, const Rows& unlabeled, const Prior& prior,
              const Options& options, Progress& progress);

}  // namespace latent::zsl
