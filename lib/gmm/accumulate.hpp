#pragma once

#include "gmm/observations.hpp"
#include "gmm/statistics.hpp"

namespace latent::gmm {

/// The statistics of all rows, and the centres about which they were taken.
struct Pass {
    Statistics statistics;
    Matrix<double> centres;  ///< the mixture's means, rounded as the kernel needs them
};

/// One pass over the data with the kernel for `arithmetic`, which must be float64 if there are
/// gaps. The order of the sums depends on row numbers alone, so any number of threads gives the
/// same bits. `neglect` is as in Density.
Pass accumulate(const Observations& data, const Mixture& mixture, Type arithmetic,
                double neglect = 0);

}  // namespace latent::gmm
