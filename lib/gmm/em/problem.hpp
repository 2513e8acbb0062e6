#pragma once

#include <optional>

#include "gmm/em/prior.hpp"
#include "gmm/em/variance_floor.hpp"
#include "gmm/model/observations.hpp"

namespace latent::gmm {

/// What stays fixed while mixtures are fitted.
struct Problem {
    Problem(Observations observations, std::vector<ColumnSummary> summaries,
            std::vector<Index> level_counts = {});

    Problem in_search_arithmetic() const;

    /// The log-likelihood per row that a mixture of this size gains on the rows by chance. A small
    /// part of it is not worth iterating for.
    double overfit(const Mixture& mixture) const {
        return static_cast<double>(mixture.free_parameters()) /
               static_cast<double>(data.rows->rows());
    }

    /// A noise component of small weight, over the rows' bounding box.
    Noise initial_noise() const;

    Observations data;
    std::vector<ColumnSummary> columns;  ///< the Gaussian ones, which come first in a row  [D]
    std::vector<Index> levels;           ///< how many each categorical column has  [C]
    VarianceFloor floor;
    std::optional<Prior> prior;  ///< without one, the fit is by maximum likelihood
    /// EM switches from float32 to float64 if it cannot resolve a component.
    Type arithmetic;
    Type search_arithmetic;  ///< precise enough to compare local optima
    Index classes = 0;       ///< the first components, which have labelled rows
    bool noise = false;
    bool projected = false;  ///< the Gaussian columns are principal components
    double copies = 1;       ///< the mean number of times that a row occurs, or is weighted
    /// Rows that all differ, ascending: one for each component, if the table has so many.
    std::vector<Index> distinct_rows;
};

}  // namespace latent::gmm
