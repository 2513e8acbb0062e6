#pragma once

#include "gmm/kernel/density.hpp"

namespace latent::gmm {

/// A log density that a small component cannot raise alone. A row's components are put in order of
/// their density at it, and their log densities are averaged over the first twelfth or so of the
/// mixture's weight. It is to a mixture what the distance to the nearest neighbours is to rows.
///
/// The components get Student's tails, so that no single remote one decides the average.
class LocalDensity {
public:
    explicit LocalDensity(Mixture mixture);

    /// A missing value counts as lying as far out as the row's other Gaussian values do, and a
    /// missing code as an average one.  [N×(D+C)] → [N]
    std::vector<double> operator()(const Array& rows) const;

    const Mixture& mixture() const { return mixture_; }

private:
    /// Adds the log probability of a row's codes in each component.
    void add_codes(std::span<const double> codes, std::span<double> log_densities) const;

    Mixture mixture_;
    AnyDensity density_;
    std::vector<double> log_peaks_;   // of each component, without its weight
    std::vector<double> decays_;      // the part of the average that each leaves to later ones
    Matrix<double> log_levels_;       // [total levels × K]
    Matrix<double> mean_log_levels_;  // [C×K]
};

}  // namespace latent::gmm
