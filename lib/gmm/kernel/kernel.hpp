#pragma once

#include "gmm/kernel/density.hpp"
#include "gmm/kernel/sufficient_statistics.hpp"
#include "gmm/model/observations.hpp"

/// The E-step kernel for complete rows, on the calling thread. Rows are processed in tiles, so no
/// N×K array is made.
namespace latent::gmm {

/// Computes responsibilities and adds the sufficient statistics, about the density's centres. They
/// are summed in its type over a few hundred rows at most, and from there on in float64.
void add_rows(const AnyDensity& density, const Array& rows, const RowSupervision& supervision,
              SufficientStats& stats);

/// Responsibilities and log-likelihoods only.  [N×D] → [N×K], [N]
void score_rows(const AnyDensity& density, const Array& rows, MatrixView<double> responsibilities,
                std::span<double> log_likelihoods);

}  // namespace latent::gmm
