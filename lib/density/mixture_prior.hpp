#pragma once

#include "density/pairwise_kl.hpp"
#include "gmm/model/mixture.hpp"

namespace latent::density {

/// The q(c|x) with the highest ELBO, and the KL term that it leaves.
struct Assignment {
    double mean_kl() const;

    Matrix<float> responsibilities;  ///< [N×K]
    std::vector<double> kl;          ///< [N]
};

/// p(z) = Σ π_c N(μ_c, diag σ²_c), in float32 and with log-variances, like the posteriors.
struct MixturePrior {
    MixturePrior() = default;
    explicit MixturePrior(const gmm::Mixture& diagonal);
    gmm::Mixture mixture() const;

    DiagonalGaussians components() const { return {mean, log_variance}; }

    /// l_c = log π_c − KL(q(z|x) ‖ component c).  [N×J] → [N×K]
    /// The best q(c|x) is softmax(l), and the KL term is then −log Σ exp l_c.
    void log_joint(const DiagonalGaussians& posteriors, MatrixView<float> out) const;
    Assignment assign(const DiagonalGaussians& posteriors) const;

    std::vector<float> log_weights;  ///< [K]
    Matrix<float> mean;              ///< [K×J]
    Matrix<float> log_variance;      ///< [K×J]
};

/// One diagonal Gaussian with the means and variances of a diagonal mixture.
gmm::Mixture moment_matched(gmm::Mixture mixture);

/// The mixture that fits the posteriors of the rows in each cluster of a partition. A variance is
/// mean(v + (m − μ)²): without v, collapsed units would decide the first assignment.
gmm::Mixture mixture_of(const DiagonalGaussians& posteriors, std::span<const Index> partition,
                        Index components);

/// Adds a diagonal mixture to a stage, in place of the parameters by which it was learnt.
void save_prior(const gmm::Mixture& mixture, Record& stage);
/// The diagonal mixture of a saved stage, validated.
gmm::Mixture load_prior(const Record& record, Index units);

}  // namespace latent::density
