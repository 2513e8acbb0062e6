#pragma once

#include "zsl/model/options.hpp"

/// Each recipe makes a VAE for the seen classes of `prior`, and sets what it has chosen there.
namespace latent::zsl {

/// A linear VAE, found in closed form and refined on the margin loss.
Fit fit_default(const ClassCrossValidation& cv, Prior& prior, Options& options, Progress& progress);

/// The published networks and prior. `unlabeled` may be null.
Fit fit_paper(const ClassCrossValidation& cv, const Rows& unlabeled, Prior& prior, Options& options,
              Progress& progress);

}  // namespace latent::zsl
