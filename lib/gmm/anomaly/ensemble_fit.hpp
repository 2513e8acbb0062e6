#pragma once

#include "gmm/anomaly/ensemble.hpp"
#include "gmm/model/observations.hpp"
#include "preprocess/summary.hpp"
#include "table/held_out.hpp"

namespace latent::gmm {

struct EnsembleFit {
    AnomalyEnsemble ensemble;
    Optimism optimism{};
};

/// Fits an ensemble to a bounded subsample of `table`, of which `summary` is the summary. Labels
/// are ignored, and the result is the same for every seed. Empty if the table has only a few rows.
/// One that is to be `shared` has no covariance matrix, which might give a row away.
std::optional<EnsembleFit> fit_anomaly_ensemble(const Table& table, const Summary& summary,
                                                const RowSupervision& supervision, bool shared);

}  // namespace latent::gmm
