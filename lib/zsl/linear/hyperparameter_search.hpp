#pragma once

#include "base/progress.hpp"
#include "zsl/linear/features.hpp"

namespace latent::zsl {

std::string describe_hyperparameters(const Hyperparameters& hyperparameters);

/// Coordinate search by class-wise cross-validation. Simpler values are tried first, and stay
/// unless another is clearly better. Also gives the features of the chosen normalisation.
std::pair<Hyperparameters, Features> choose_hyperparameters(const ClassCrossValidation& cv,
                                                            const Summary& summary, Index width,
                                                            Index seed, Progress& progress);

}  // namespace latent::zsl
