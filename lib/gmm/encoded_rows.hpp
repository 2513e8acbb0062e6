#pragma once

#include "base/progress.hpp"
#include "gmm/em/problem.hpp"
#include "gmm/model/model.hpp"
#include "gmm/training_rows.hpp"

namespace latent::gmm {

/// The training rows as a model's mixture sees them.
class EncodedRows {
public:
    /// `model` needs no mixture yet. Both arguments must outlive this.
    EncodedRows(const Model& model, const TrainingRows& training);

    /// Leaves out the few unlabelled rows, if any, that lie so far out in some column that they
    /// would take a component from the clusters.
    void leave_out_outliers(Progress& progress);

    const Observations& data() const { return data_; }
    /// With the prior, if the model is automatic.
    Problem problem(Index max_components) const;

    struct TableUnits {
        Mixture moments;      ///< the mean and variance of each column among each component's rows
        double log_jacobian;  ///< what the log-likelihood of the encoded rows lacks
    };
    TableUnits in_table_units(const Mixture& mixture) const;

private:
    Summary summarise_encoded() const;
    void set_statistics(const Summary& summary, std::span<const Index> gaussian_columns);

    const Model& model_;
    const TrainingRows& training_;
    Rows table_;  // the rows of data_, before encoding
    Observations data_;
    std::vector<ColumnSummary> columns_;  // the Gaussian ones
    Index distinct_sample_rows_ = 0;
    double copies_ = 1;  // the mean number of times that a row occurs
};

}  // namespace latent::gmm
