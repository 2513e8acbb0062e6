#pragma once

#include "base/progress.hpp"
#include "vae/model.hpp"

namespace latent::vae {

/// Prepares a trained model for the levels of its covariates that it has never seen, such as a new
/// batch. Each gets its own batch correction and decoder offsets, from a sample of its rows in
/// `values`. Nothing changes for rows of the other levels.
void adapt_to_new_levels(Model& model, const Rows& values, const Annotations& annotations,
                         Progress& progress);

/// Rows as the model takes them. `values` has the columns of its schema, for the annotations' rows
/// from `first` on.
Rows with_covariates(const Model& model, const Rows& values, const Annotations& annotations,
                     Index first = 0);

}  // namespace latent::vae
