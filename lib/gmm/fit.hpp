#pragma once

#include "gmm/model/model.hpp"
#include "gmm/search/model_selection.hpp"

namespace latent::gmm {

struct FitOptions {
    /// Ascending. If there are none, a range is searched, and widened while its end does best.
    std::vector<Index> components{};
    /// If there are none, all that suit the table.
    std::vector<Covariance> models{};
    Criterion criterion = Criterion::bic;
    bool noise = false;
    SearchOptions search{};
    /// The only start, in place of a search. It keeps its model unless `models` names one.
    std::optional<Model> from{};
};

/// What the user knows about the rows.
struct Supervision {
    RowSupervision rows{};
    Strings classes{};  ///< the names of the components that rows are pinned to
};

struct Fit {
    const EmResult& best() const { return selection.best(); }

    Model model;
    Selection selection;
    Index rows;    ///< that took part
    double total;  ///< of their weights, in the unit below
    /// Weights that average less than 1 cannot be counts of rows, and are divided by this.
    double weight_unit;
    std::vector<double> floor;  ///< for each free column
};

/// Fits a mixture, and reports how that went. Components that stand for no class and come `from`
/// no model are put in order of their means, so that equal fits number their clusters alike.
Fit fit(const Table& all, const Supervision& supervision, const FitOptions& options,
        Progress& progress);

}  // namespace latent::gmm
