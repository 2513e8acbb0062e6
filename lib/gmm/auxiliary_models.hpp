#pragma once

#include "gmm/model/observations.hpp"
#include "table/table.hpp"

namespace latent::gmm {

struct AuxiliaryOptions {
    Index seed = 0;
    bool shared = false;  ///< for --model-only
};

/// The mixture that clusters best is not the best at finding anomalies, nor at imputing and drawing
/// rows. So an automatic `stage`, just fitted to `table`, gets an AnomalyEnsemble and a Copula.
/// Every stage gets the Optimism of its anomaly score.
void add_auxiliary_models(Record& stage, const Table& table, const RowSupervision& supervision,
                          const AuxiliaryOptions& options);

}  // namespace latent::gmm
