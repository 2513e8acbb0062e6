#pragma once

#include "gmm/search/model_selection.hpp"
#include "gmm/supervision.hpp"

namespace latent::gmm {

struct FitOptions {
    /// Ascending. If empty, a range is searched, and extended while the largest K do best.
    std::vector<Index> components{};
    /// If empty, all that suit the table.
    std::vector<Covariance> models{};
    Criterion criterion = Criterion::bic;
    bool noise = false;
    SearchOptions search{};
    /// A warm start, in place of a search. It keeps its model unless `models` names one.
    std::optional<Model> from{};
};

struct Fit {
    const EmResult& best() const { return selection.best(); }
    double criterion(Criterion which) const {
        return information_criterion(which, best(), total_weight);
    }

    Model model;
    Selection selection;
    Index rows;           ///< that were fitted
    double total_weight;  ///< of those rows, in `weight_unit`
    /// Weights that average less than 1 cannot be counts of rows, and are divided by this.
    double weight_unit;
    std::vector<double> floor;  ///< the minimum variance of each free column
};

/// The rows that have a positive weight and at least one observed value.
RowSet usable_rows(const Table& table, const RowSupervision& supervision);

/// Unlabelled components are sorted by their means, except after a warm start, so that equal fits
/// number their clusters alike.
Fit fit(const Table& all, const Supervision& supervision, const FitOptions& options,
        Progress& progress);

}  // namespace latent::gmm
