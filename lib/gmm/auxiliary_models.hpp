#pragma once

#include "gmm/training_rows.hpp"

namespace latent::gmm {

struct AuxiliaryOptions {
    Index seed = 0;
    bool shared = false;  ///< for --model-only
};

/// The mixture that clusters best is not the best at finding anomalies, nor at imputing and drawing
/// rows. So an automatic `stage`, just fitted to `training`, gets an AnomalyEnsemble and a Copula.
/// Every stage gets the Optimism of its anomaly score.
void add_auxiliary_models(Record& stage, const TrainingRows& training,
                          const AuxiliaryOptions& options);

}  // namespace latent::gmm
