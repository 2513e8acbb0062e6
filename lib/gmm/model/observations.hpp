#pragma once

#include "table/row_set.hpp"
#include "table/row_source.hpp"

namespace latent::gmm {

/// What is said about some rows besides their values. Either array may be empty.
struct Marks {
    /// How often a row counts.
    double weight(Index row) const { return weights.size() == 0 ? 1 : weights.as<double>()[row]; }
    /// The component that a row belongs to, or −1.
    Index pin(Index row) const { return pins.size() == 0 ? -1 : pins.as<Index>()[row]; }

    Marks row_range(Index first, Index count) const;
    Marks select(std::span<const Index> rows) const;
    Marks select(const RowSet& rows) const;

    Array weights{};
    Array pins{};
};

/// The rows that a mixture is fitted to.
struct Observations {
    /// The sum of the weights.
    double total() const;

    Rows rows;
    Marks marks{};
    bool gaps = false;
};

/// The rows of a block without a gap, and those with one.
struct GapSplit {
    explicit GapSplit(const Array& block);

    std::vector<Index> whole;
    std::vector<Index> gappy;
};

}  // namespace latent::gmm
