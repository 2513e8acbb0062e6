#pragma once

#include "math/record.hpp"

namespace latent {

/// The leading principal components of a wide table. As in probabilistic PCA (Tipping and Bishop
/// 1999), what they leave over is spherical Gaussian noise, so whole rows still have a density.
struct Projection {
    /// At most `count` components of some rows, whose missing values count as the column's mean.
    static Projection fit(const Matrix<double>& sample, Index count);

    Index components() const { return axes.rows(); }

    /// The scores of `rows`. Adds to `log_densities`, unless it is empty, what the log density of
    /// a row's scores lacks of that of the row.  [N×D] → [N×J]
    Matrix<double> scores(const Matrix<double>& rows, std::span<double> log_densities = {}) const;
    /// The rows that have these scores and no noise.  [N×J] → [N×D]
    Matrix<double> rows(MatrixView<const double> scores) const;

    Record save() const;
    static Projection load(const Record& record, Index width);

    std::vector<double> centre;  ///< [D]
    std::vector<double> scale;   ///< [D]
    Matrix<double> axes;         ///< orthonormal, over the scaled columns  [J×D]
    double noise_variance = 1;
};

}  // namespace latent
