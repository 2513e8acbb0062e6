#pragma once

#include "gmm/kernel/sufficient_statistics.hpp"
#include "gmm/model/observations.hpp"

/// Exact EM for rows with gaps, in float64 and on the calling thread. With P = Σ⁻¹, M a row's gaps
/// and d = x − μ set to 0 at M, the missing part has the conditional mean z = −P_MM⁻¹·(P·d)_M and
/// covariance P_MM⁻¹. The density of the observed part is that of the row completed by z, divided
/// by the conditional's peak. So a row costs a factorisation the size of its gaps alone.
namespace latent::gmm {

/// A mixture made ready for that. Each matrix has a column for each component, and is padded to
/// whole vectors.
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

/// The E-step and the sums of the M-step, about the means.
void add_rows(const MissingDataDensity& mixture, const Array& rows,
              const RowSupervision& supervision, Statistics& statistics);

/// Where the E-step alone puts its results. The last two may be empty.
struct GapScores {
    MatrixView<double> responsibilities;  ///< [N×K]
    std::span<double> log_likelihoods;    ///< [N]
    MatrixView<double> distances{};       ///< squared, in each component's own metric  [N×K]
    MatrixView<double> completed{};       ///< with conditional means in the gaps  [N×D]
};

void score_rows(const MissingDataDensity& mixture, const Array& rows, const GapScores& out);

}  // namespace latent::gmm
