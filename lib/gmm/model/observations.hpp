#pragma once

#include "table/row_set.hpp"
#include "table/row_source.hpp"

namespace latent::gmm {

/// Per-row sample weights, and the labels of a semi-supervised fit. Either array may be empty.
struct RowSupervision {
    double weight(Index row) const {
        return sample_weights.size() == 0 ? 1 : sample_weights.as<double>()[row];
    }
    /// The component to which a row is pinned, or −1 if it is unlabelled.
    Index label(Index row) const {
        return partial_labels.size() == 0 ? -1 : partial_labels.as<Index>()[row];
    }

    RowSupervision row_range(Index first, Index count) const;
    RowSupervision select(std::span<const Index> rows) const;
    RowSupervision select(const RowSet& rows) const;

    Array sample_weights{};
    Array partial_labels{};
};

/// The rows that a mixture is fitted to.
struct Observations {
    double total_weight() const;

    Rows rows;
    RowSupervision supervision{};
    bool has_missing = false;  ///< in a Gaussian column; missing codes need no special care
};

/// Whether a block has one in its first `columns`.
bool has_missing_values(const Array& block, Index columns);
/// The rows of a block that have a missing value.
std::vector<Index> incomplete_rows(const Array& block);

}  // namespace latent::gmm
