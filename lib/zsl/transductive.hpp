#pragma once

#include "zsl/model/prior.hpp"

namespace latent::zsl {

/// What a pseudo-labelled row counts for, beside a labelled one.
constexpr double unlabeled_weight = 0.25;

/// Semi-supervised EM on the codes of unlabelled `rows`, whose classes are among `classes`.
void transductive_update(Prior& prior, const vae::Model& model, const RowSource& rows,
                         Candidates classes, Progress& progress);

}  // namespace latent::zsl
