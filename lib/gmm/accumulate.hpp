#pragma once

#include "gmm/statistics.hpp"
#include "table/row_source.hpp"

namespace latent::gmm {

/// The statistics of all rows, and the centres about which they were taken.
struct Pass {
    Statistics statistics;
    Matrix<double> centres;  ///< the mixture's means, rounded as the kernel needs them
};

/// One pass over the data with the kernel for `arithmetic`, float32 or float64. The order of the
/// sums depends on row numbers alone, so any number of threads gives the same bits.
Pass accumulate(const RowSource& source, const Mixture& mixture, Type arithmetic);

}  // namespace latent::gmm
