#pragma once

#include "gmm/model/observations.hpp"
#include "gmm/kernel/sufficient_statistics.hpp"

namespace latent::gmm {

/// The statistics of all rows, and the centres about which they were taken.
struct Pass {
    void serialize(auto& archive) { archive(statistics, centres); }

    Statistics statistics;
    Matrix<double> centres;  ///< the mixture's means, rounded as the kernel needs them
};

/// One pass over the data with the kernel for `arithmetic`, which must be float64 if there are
/// gaps. Ranks share the rows. The sums are made in segments that depend on row numbers alone, so
/// any number of threads or ranks gives the same bits. `neglect` is as in Density.
Pass accumulate(const Observations& data, const Mixture& mixture, Type arithmetic,
                double neglect = 0);

}  // namespace latent::gmm
