#pragma once

#include "gmm/kernel/density.hpp"
#include "gmm/kernel/sufficient_statistics.hpp"
#include "gmm/model/observations.hpp"

/// The E-step's kernels, on the calling thread. Rows are processed in tiles: no N×K array is made.
namespace latent::gmm {

/// Computes responsibilities and adds the sufficient statistics, about the density's centres. They
/// are summed in its type over a few hundred rows at most (counts and conditional covariances: over
/// `rows`), and from there on in float64. Gaussian values may be missing only if `incomplete` says
/// so, and the density is not wide.
void add_rows(const AnyDensity& density, const Array& rows, const RowSupervision& supervision,
              SufficientStats& stats, bool incomplete = false);

/// Responsibilities and log-likelihoods only.  [N×(D+C)] → [N×K], [N]
void score_rows(const AnyDensity& density, const Array& rows, MatrixView<double> responsibilities,
                std::span<double> log_likelihoods);

/// For rows with missing Gaussian values: adds the expected statistics, about the means.
void add_rows(const MissingDataDensity& mixture, const Array& rows,
              const RowSupervision& supervision, SufficientStats& stats);

/// The outputs of score_rows(). The last two may be empty.
struct MissingDataScores {
    MatrixView<double> responsibilities;  ///< [N×K]
    std::span<double> log_likelihoods;    ///< [N]
    MatrixView<double> distances{};       ///< squared Mahalanobis distances  [N×K]
    MatrixView<double> completed{};  ///< the Gaussian values, or their conditional means  [N×D]
};

void score_rows(const MissingDataDensity& mixture, const Array& rows, const MissingDataScores& out);

}  // namespace latent::gmm
