#pragma once

#include "gmm/em/m_step.hpp"

namespace latent::gmm {

/// What is wrong with the components that have few rows for what they must estimate. Among a few
/// rows some always lie nearly on a plane, and a strong search finds them.
struct Sparseness {
    /// A row stands in the table `copies` times, on average.
    Sparseness(const Update& fit, const Statistics& statistics, double copies);

    std::vector<Index> spikes;  ///< those that are also at the floor, or far thinner than the rest
    /// The log-likelihood that they gain by chance beyond what a criterion allows for, after
    /// Hurvich and Tsai's correction of AIC for small samples.
    double overfit = 0;
};

}  // namespace latent::gmm
