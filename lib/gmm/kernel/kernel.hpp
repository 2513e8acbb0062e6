#pragma once

#include "gmm/kernel/density.hpp"
#include "gmm/kernel/sufficient_statistics.hpp"
#include "gmm/model/observations.hpp"

/// The work of EM on a run of rows without gaps, on the calling thread. Rows go through in tiles,
/// so no N×K array is made.
namespace latent::gmm {

/// The E-step and the sums of the M-step, fused. The sums are about the density's centres. They are
/// made in its type over a few hundred rows at most, and from there on in float64.
void add_rows(const Density<float>& density, const Array& rows, const RowSupervision& supervision,
              Statistics& statistics);
void add_rows(const Density<double>& density, const Array& rows, const RowSupervision& supervision,
              Statistics& statistics);

/// The E-step alone.  [N×D] → [N×K], [N]
void score_rows(const Density<float>& density, const Array& rows,
                MatrixView<double> responsibilities, std::span<double> log_likelihoods);
void score_rows(const Density<double>& density, const Array& rows,
                MatrixView<double> responsibilities, std::span<double> log_likelihoods);

}  // namespace latent::gmm
