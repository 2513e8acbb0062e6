#pragma once

#include "gmm/model/mixture.hpp"
#include "preprocess/collinear_columns.hpp"

namespace latent::gmm {

/// Extends a mixture of the free columns to all columns. It is singular in the derived ones.
Mixture over_all_columns(const Mixture& mixture, const CollinearColumns& collinear);

/// A mixture over the free columns of a table, with the linear relations that give the others.
struct Model {
    Schema schema;
    CollinearColumns collinear;
    Mixture mixture;
    Strings classes{};  ///< the labels of the first components

    /// For each row, a derived column whose relation it violates by more than rounding; or −1.
    std::vector<Index> violated_columns(const Array& rows) const;

    /// For a warm start: refuses a table unless the same columns are free and derived in it.
    void check_compatible(const Table& table, const Summary& summary) const;

    /// The means and covariances are saved for all columns.
    Record save() const;
    /// Also validates the mixture.
    static Model load(const Record& record);
};

}  // namespace latent::gmm
