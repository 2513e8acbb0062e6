#pragma once

#include "gmm/supervision.hpp"
#include "preprocess/summary.hpp"

namespace latent::gmm {

/// The rows that have a positive weight and at least one observed value.
RowSet usable_rows(const Table& table, const RowSupervision& supervision);

/// The usable rows of a table, with their weights and labels.
struct TrainingRows {
    explicit TrainingRows(const Table& all, const Supervision& all_supervision = {});

    RowSet chosen;  ///< of the whole table
    Table table;
    RowSupervision supervision;
    Strings classes;  ///< the names of the labels
    /// Weights that average less than 1 cannot be counts of rows, and are divided by this.
    double weight_unit;
    Summary summary;
};

}  // namespace latent::gmm
