#pragma once

#include <vector>

#include "density/pairwise_kl.hpp"

namespace latent::zsl {

/// A Gaussian over the codes for each class; or a gradient with respect to those.  [C×J]
struct Gaussians {
    density::DiagonalGaussians view() const { return {mean, log_variance}; }
    Gaussians rows(std::span<const Index> classes) const {
        return {take(mean, classes), take(log_variance, classes), baseline};
    }

    /// How badly each class fits each row: KL(q(z|x) ‖ class) − baseline.  → [N×C]
    Matrix<float> costs(const density::DiagonalGaussians& posteriors) const {
        Matrix<float> table(posteriors.mean.rows, mean.rows());
        pairwise_kl(posteriors, view(), table);
        for (float& cost : table.values()) cost -= baseline;
        return table;
    }

    /// The same for codes that are taken to be exact.
    Matrix<float> costs(MatrixView<const float> codes) const {
        const std::vector<float> sharp(codes.columns, exact_log_variance);
        return costs({codes, {sharp.data(), codes.rows, codes.columns, 0}});
    }

    static constexpr float exact_log_variance = -20;

    Matrix<float> mean;
    Matrix<float> log_variance;
    float baseline = 0;
};

}  // namespace latent::zsl
