#pragma once

#include "table/row_source.hpp"

/// How well each true factor is captured by one column of the codes, and by no other.  codes: [N×J]
namespace latent::metrics {

struct TrueFactor {
    /// More than 100 distinct numbers are put in 20 bins of equal width. None may be missing.
    explicit TrueFactor(const RowSource& values);

    std::vector<Index> levels;    ///< [N] from 0
    Index count = 0;              ///< of levels
    std::vector<double> numbers;  ///< [N]; empty for text
};

/// The mutual information gap (MIG): that between the factor and the best code, less that of the
/// second best, over the factor's entropy. Each code is cut into 20 bins of equal width.
double information_gap(const Matrix<double>& codes, const TrueFactor& factor);

/// The SAP score: the same gap in how well a code predicts the factor. That is R² for numbers, and
/// for text the per-class accuracy of the nearest class mean.
double predictability_gap(const Matrix<double>& codes, const TrueFactor& factor);

/// The FactorVAE score (Kim and Mnih, 2018): how often the code that varies least, among 64 rows
/// that share the level of a factor, identifies that factor.
double factor_vae_score(const Matrix<double>& codes, std::span<const TrueFactor> factors,
                        Index seed);

}  // namespace latent::metrics
