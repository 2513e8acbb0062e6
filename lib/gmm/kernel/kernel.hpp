#pragma once

#include <cstdint>

#include "gmm/kernel/density.hpp"
#include "gmm/kernel/sufficient_statistics.hpp"
#include "gmm/model/observations.hpp"

/// The E-step's kernels, on the calling thread. Rows are processed in tiles: no N×K array is made.
namespace latent::gmm {

/// Computes responsibilities and adds the sufficient statistics, about the density's centres. They
/// are summed in its type over a few hundred rows at most (counts and conditional covariances: over
/// `rows`), and from there on in float64.
void add_rows(const AnyDensity& density, const Array& rows, const RowSupervision& supervision,
              SufficientStats& stats);

/// The outputs of score_rows(). Any may be empty; without log-likelihoods, only distances are
/// found.
struct RowScoreViews {
    MatrixView<double> responsibilities{};  ///< [N×K]
    std::span<double> log_likelihoods{};    ///< of the observed values  [N]
    std::span<std::int32_t> clusters{};     ///< the most probable component  [N]
    MatrixView<double> distances{};         ///< their squared Mahalanobis distances  [N×K]
    MatrixView<double> imputed{};           ///< gets the conditional means of the others  [N×D]
};

void score_rows(const AnyDensity& density, const Array& rows, const RowScoreViews& out);

}  // namespace latent::gmm
