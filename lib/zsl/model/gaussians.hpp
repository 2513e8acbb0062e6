#pragma once

#include <vector>

#include "density/pairwise_kl.hpp"

namespace latent::zsl {

/// A diagonal Gaussian over the codes for each class, or a gradient with respect to those.  [C×J]
struct Gaussians {
    density::DiagonalGaussians view() const { return {mean, log_variance}; }
    Gaussians rows(std::span<const Index> classes) const {
        return {take(mean, classes), take(log_variance, classes), baseline};
    }

    /// The cost of each class for each row: KL(q(z|x) ‖ class) − baseline.  → [N×C]
    Matrix<float> costs(const density::DiagonalGaussians& posteriors) const {
        Matrix<float> table(posteriors.mean.rows, mean.rows());
        pairwise_kl(posteriors, view(), table);
        for (float& cost : table.values()) cost -= baseline;
        return table;
    }

    /// The same for point estimates of the codes.
    Matrix<float> costs(MatrixView<const float> codes) const {
        const std::vector<float> log_variances(codes.columns, exact_log_variance);
        return costs({codes, {log_variances.data(), codes.rows, codes.columns, 0}});
    }

    static constexpr float exact_log_variance = -20;

    Matrix<float> mean;
    Matrix<float> log_variance;
    float baseline = 0;  ///< the KL of a typical row from its own class
};

}  // namespace latent::zsl
