#pragma once

#include "gmm/fit.hpp"

namespace latent::gmm {

/// The fitted `stage` as it may be shared: its noise box is rounded, and EM goes on without the
/// rows that could be read from it and without the components that had too few. Those rows get the
/// weight 0 in `knowledge`. An Error if no component is left.
Record without_exposed_rows(const Record& stage, const Table& table, Supervision& supervision,
                            const FitOptions& options, Progress& progress);

}  // namespace latent::gmm
