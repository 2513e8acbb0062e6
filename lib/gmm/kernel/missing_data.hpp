#pragma once

#include "gmm/kernel/sufficient_statistics.hpp"
#include "gmm/model/observations.hpp"

/// The exact E-step for rows with missing values, in float64 and on the calling thread. With
/// P = Σ⁻¹, M a row's missing columns and d = x − μ set to 0 at M, the missing part has conditional
/// mean z = −P_MM⁻¹·(P·d)_M and covariance P_MM⁻¹. The density of the observed part is that of the
/// row completed by z, divided by the conditional's peak. So a row needs only an M×M factorisation.
namespace latent::gmm {

/// A mixture's precomputed parameters. Matrices have a column per component, padded to vectors.
struct MissingDataDensity {
    explicit MissingDataDensity(const Mixture& mixture);

    Index components;
    bool has_matrices;
    std::optional<Noise> noise;
    Matrix<double> means;       ///< [D×K]
    Matrix<double> precisions;  ///< [D²×K], or without matrices the variances [D×K]
    Matrix<double> whitening;   ///< the lower triangle of W, with WᵀW = P; or its diagonal
    Matrix<double> log_peaks;   ///< of each column's own density, without matrices  [D×K]
    Matrix<double> constants;   ///< log π − ½ log det 2πΣ  [1×K]
};

/// Computes responsibilities and adds the expected sufficient statistics, about the means.
void add_rows(const MissingDataDensity& mixture, const Array& rows,
              const RowSupervision& supervision, SufficientStats& stats);

/// The outputs of score_rows(). The last two may be empty.
struct MissingDataScores {
    MatrixView<double> responsibilities;  ///< [N×K]
    std::span<double> log_likelihoods;    ///< [N]
    MatrixView<double> distances{};       ///< squared Mahalanobis distances  [N×K]
    MatrixView<double> completed{};       ///< the rows, imputed with conditional means  [N×D]
};

void score_rows(const MissingDataDensity& mixture, const Array& rows, const MissingDataScores& out);

}  // namespace latent::gmm
