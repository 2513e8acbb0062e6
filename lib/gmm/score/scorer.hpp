#pragma once

#include "gmm/kernel/density.hpp"
#include "gmm/kernel/missing_data.hpp"

namespace latent::gmm {

struct Scores {
    Matrix<double> probabilities;         ///< [N×K]
    std::vector<double> noise;            ///< its probability
    std::vector<double> log_likelihoods;  ///< of the observed part of each row
    /// The same without the noise, which would make all outliers equally likely.
    std::vector<double> gaussian_part;
    Matrix<double> completed;  ///< with conditional means in the gaps [N×D], if asked for
    std::vector<std::int32_t> clusters;  ///< the likeliest component, or −1 for the noise
    bool has_missing = false;            ///< whether any row has one
};

/// A mixture at work on rows. A row's answer depends on no other row.
class Scorer {
public:
    /// Float32 is for rough work on rows without gaps.
    explicit Scorer(Mixture mixture, Type arithmetic = Type::float64);

    Scores operator()(const Array& rows, bool complete = false) const;

    /// Of the Gaussians alone. They are made when first needed, so call this from one thread.
    const MissingDataDensity& missing_data_density() const;

private:
    void score_gappy(const Array& rows, std::span<const Index> chosen, Scores& scores) const;
    void add_noise(const Array& rows, Scores& scores) const;

    std::optional<Noise> noise_;
    Mixture gaussians_;
    std::variant<Density<float>, Density<double>> density_;
    mutable std::optional<MissingDataDensity> marginals_;
};

}  // namespace latent::gmm
