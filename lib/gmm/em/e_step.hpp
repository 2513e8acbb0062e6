#pragma once

#include "gmm/kernel/sufficient_statistics.hpp"
#include "gmm/model/observations.hpp"

namespace latent::gmm {

struct EStepResult {
    void serialize(auto& archive) { archive(stats, centres); }

    SufficientStats stats;
    Matrix<double> centres;  ///< of the statistics: the means, rounded to the kernel's type
};

/// The E-step: one pass over all rows. Rows are summed in segments that depend on row numbers
/// alone, so any number of threads or ranks gives the same bits. For `truncation`, see
/// DensityOptions.
EStepResult e_step(const Observations& data, const Mixture& mixture, Type arithmetic,
                   double truncation = 0);

/// The log-likelihood alone, which is cheaper.
inline double log_likelihood(const Observations& data, const Mixture& mixture, Type arithmetic) {
    return e_step(data, mixture, arithmetic, 1).stats.log_likelihood;
}

}  // namespace latent::gmm
