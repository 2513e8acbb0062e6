#pragma once

#include "table/row_set.hpp"
#include "table/row_source.hpp"

namespace latent::gmm {

/// What is said about some rows besides their values. Either array may be empty.
struct RowSupervision {
    /// How often a row counts.
    double weight(Index row) const {
        return sample_weights.size() == 0 ? 1 : sample_weights.as<double>()[row];
    }
    /// The component that a row belongs to, or −1.
    Index pin(Index row) const {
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
    /// The sum of the weights.
    double total() const;

    Rows rows;
    RowSupervision supervision{};
    bool has_missing = false;
};

/// The rows of a block without a gap, and those with one.
struct GapSplit {
    explicit GapSplit(const Array& block);

    std::vector<Index> whole;
    std::vector<Index> gappy;
};

}  // namespace latent::gmm
