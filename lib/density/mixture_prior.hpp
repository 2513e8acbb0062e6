#pragma once

#include "density/pairwise_kl.hpp"
#include "gmm/model/mixture.hpp"

namespace latent::density {

/// Turns logarithms of weights into shares that add up to 1, and gives the log of their sum.
float softmax(std::span<float> values);

/// p(z) = Σ π_c N(μ_c, diag σ²_c), in the form in which the networks meet it.
struct MixturePrior {
    MixturePrior() = default;
    explicit MixturePrior(const gmm::Mixture& diagonal);
    gmm::Mixture mixture() const;

    DiagonalGaussians components() const { return {mean, log_variance}; }

    /// l_c = log π_c − KL(q(z|x) ‖ component c).  [N×J] → [N×K]
    /// The q(c|x) with the highest ELBO is softmax(l), and the KL term is then −log Σ exp l_c.
    void log_joint(const DiagonalGaussians& posteriors, MatrixView<float> out) const;

    std::vector<float> log_weights;  ///< [K]
    Matrix<float> mean;              ///< [K×J]
    Matrix<float> log_variance;      ///< [K×J]
};

/// The diagonal mixture of a saved stage, checked.
gmm::Mixture load_prior(const Record& record, Index units);

}  // namespace latent::density
