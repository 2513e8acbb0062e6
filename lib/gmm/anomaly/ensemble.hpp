#pragma once

#include <optional>

#include "gmm/anomaly/local_density.hpp"
#include "gmm/anomaly/quantile_matching.hpp"
#include "table/table.hpp"

namespace latent::gmm {

/// The anomaly model of an automatic fit, which is apart from the mixture that clusters. It is a
/// few small mixtures, from coarse to fine, and one Gaussian of the most ordinary rows for the
/// correlations. A row's score is the mean of their LocalDensity at it.
struct AnomalyEnsemble {
    /// For rows with all columns of the table. Higher is more ordinary.
    std::vector<double> score(const Array& block) const;
    /// For rows of `columns`, and before the matching.
    std::vector<double> mean_density(const Array& rows) const;

    void save(Record& stage) const;
    /// That of a stage for this schema, if it has one.
    static std::optional<AnomalyEnsemble> load(const Record& stage, const Schema& schema);

    /// The table's columns that vary: those of numbers, and then the categorical ones.
    std::vector<Index> columns;
    std::vector<LocalDensity> members{};
    QuantileMatching matching{};
};

}  // namespace latent::gmm
