#pragma once

#include "table/held_out.hpp"
#include "zsl/examples.hpp"
#include "zsl/recipes.hpp"

/// The linear recipe learns from every row. To see how it would score fresh ones, it is
/// refitted without some rows, with the hyperparameters that were chosen.
namespace latent::zsl {

/// Saves in `stage` the rows that the refit lacked, and the Optimism that it shows for them.
/// `prior` is that of `fit`, from the labelled rows alone. The refit takes at most `most_rows`.
void measure_optimism(const Examples& examples, const Fit& fit, const Prior& prior,
                      const Options& options, Index most_rows, Record& stage);

}  // namespace latent::zsl
