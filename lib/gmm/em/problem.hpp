#pragma once

#include "gmm/em/variance_floor.hpp"
#include "gmm/model/observations.hpp"

namespace latent::gmm {

/// What stays fixed while mixtures are fitted.
struct Problem {
    Problem(Observations observations, std::vector<ColumnSummary> summaries);

    /// The same in `rough_arithmetic`.
    Problem roughly() const;

    /// A little noise, over the box that holds the rows.
    Noise first_noise() const;

    Observations data;
    std::vector<ColumnSummary> columns;
    Floor floor;
    /// Float32 gives way to float64 during a climb, if it cannot resolve a component.
    Type arithmetic;
    Type rough_arithmetic;  ///< good enough to compare optima
    Index classes = 0;      ///< the first components, which have rows pinned to them
    bool noise = false;
    double copies = 1;  ///< of the average row
};

}  // namespace latent::gmm
