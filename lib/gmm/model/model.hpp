#pragma once

#include "gmm/model/mixture.hpp"
#include "preprocess/collinear_columns.hpp"
#include "preprocess/encoding/encoding.hpp"

namespace latent::gmm {

/// Extends a mixture of the free columns to all columns. It is singular in the derived ones.
Mixture over_all_columns(const Mixture& mixture, const CollinearColumns& collinear);

/// What a model does to the numeric columns, by their names.
struct ColumnTreatment {
    Strings discrete;
    Strings spiked;  ///< continuous, but for one or more spikes
    std::vector<std::pair<std::string, Transform>> transforms;
    Index principal_components = 0;
};

/// A mixture with the way from a table's rows to its own: derived columns are left out, and the
/// free ones are encoded. Its components are grouped into clusters.
struct Model {
    /// For `log_jacobians`, see Encoding.
    Array encode(const Array& rows, std::span<double> log_jacobians = {}) const;
    /// The same as a view.
    Rows encoded(const Rows& rows) const;
    /// The inverse, for rows without missing values.
    Matrix<double> decode(const Matrix<double>& codes) const;
    ColumnTreatment column_treatment() const;

    Index clusters() const { return std::ranges::max(cluster_of) + 1; }
    bool is_merged() const { return clusters() < mixture.components(); }
    /// The components over all columns in the table's own units: the mixture itself or `moments`.
    Mixture in_table_units() const;
    /// The same for the clusters. Only the moments are left of merged components.
    Mixture clusters_in_table_units() const;

    /// For each row, a derived column whose relation it violates by more than rounding; or −1.
    std::vector<Index> violated_columns(const Array& rows) const;

    /// For a warm start: refuses a table unless the same columns are free and derived in it.
    void check_compatible(const Table& table, const Summary& summary) const;

    Record save() const;
    /// Also validates the mixture.
    static Model load(const Record& record);

    Schema schema;
    CollinearColumns collinear;
    Encoding encoding;
    Mixture mixture{};
    std::vector<Index> cluster_of{};  ///< for each component, numbered in order of appearance
    Strings classes{};                ///< the labels of the first components, and of their clusters
    bool automatic = false;           ///< fitted with the prior, not by maximum likelihood
    /// Unless the encoding is the identity: the mean and variance of each column among each
    /// component's rows. A categorical column has its most probable level, and no variance.
    std::optional<Mixture> moments{};
};

/// Sets the mean of each categorical column in `moments`, which has a row for each group of the
/// model's components, to the group's most probable level.
void set_modal_levels(const Model& model, std::span<const Index> group_of, Mixture& moments);

}  // namespace latent::gmm
