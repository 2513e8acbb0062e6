#pragma once

#include "gmm/kernel/kernel.hpp"

namespace latent::gmm {

/// Which of the matrices in Scores are wanted: neither, the first, or both.
enum class ScoreDetail { clusters, probabilities, imputed };

struct Scores {
    Matrix<double> probabilities;         ///< the responsibilities  [N×K]
    std::vector<double> noise;            ///< the noise component's responsibility
    std::vector<double> log_likelihoods;  ///< of the observed part of each row
    /// The same without the noise, which would make all outliers equally likely.
    std::vector<double> gaussian_part;
    /// The rows, imputed with conditional means and most probable levels.  [N×(D+C)]
    Matrix<double> completed;
    std::vector<std::int32_t> clusters;  ///< the most probable component, or −1 for the noise
};

/// Applies a mixture to rows. A row's result depends on no other row.
class Scorer {
public:
    /// Float32 is for the search.
    explicit Scorer(Mixture mixture, Type arithmetic = Type::float64);

    Scores operator()(const Array& rows, ScoreDetail detail = ScoreDetail::probabilities) const;

    /// Of the Gaussians alone. It is built on first use, so call this from one thread.
    const AnyDensity& density(bool incomplete) const;

private:
    void complete_codes(Scores& scores) const;
    void add_noise(const Array& rows, Scores& scores) const;

    std::optional<Noise> noise_;
    Mixture gaussians_;
    Type arithmetic_;
    AnyDensity density_;
    mutable std::optional<AnyDensity> incomplete_density_;
};

}  // namespace latent::gmm
