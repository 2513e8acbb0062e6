#pragma once

#include "gmm/model/mixture.hpp"
#include "preprocess/collinear_columns.hpp"

namespace latent::gmm {

/// A mixture of the free columns, spread over all. It is singular in the derived ones.
Mixture widened(const Mixture& mixture, const CollinearColumns& collinear);

/// A mixture over the free columns of a table, with the rule that gives the other columns.
struct Model {
    Schema schema;
    CollinearColumns collinear;
    Mixture mixture;
    Strings classes{};  ///< the labels that the first components stand for

    /// For each row, a derived column whose rule it breaks by more than rounding; or −1.
    std::vector<Index> broken_columns(const Array& rows) const;

    /// Refuses a table to go on with, unless the same columns are free and derived in it.
    void check_suits(const Table& table, const Summary& summary) const;

    /// The means and covariances are saved for all columns.
    Record save() const;
    /// Checks the mixture too.
    static Model load(const Record& record);
};

}  // namespace latent::gmm
