#pragma once

#include "gmm/fit_options.hpp"
#include "gmm/supervision.hpp"
#include "gmm/training_rows.hpp"

namespace latent::gmm {

struct Fit {
    const EmResult& best() const { return selection.best(); }
    double criterion(Criterion which) const {
        return information_criterion(which, best(), total_weight);
    }

    Model model;
    Selection selection;
    Index rows;                 ///< that were fitted
    double total_weight;        ///< of those rows, in `weight_unit`
    double weight_unit;         ///< see TrainingRows
    std::vector<double> floor;  ///< the minimum variance of each Gaussian column of the mixture
};

/// Unlabelled components are sorted by their means, except after a warm start, so that equal fits
/// number their clusters alike.
Fit fit(const TrainingRows& training, const FitOptions& options, Progress& progress);

}  // namespace latent::gmm
