#pragma once

#include <map>

#include "math/record.hpp"
#include "table/row_set.hpp"

/// What a fit knows of how it would score fresh rows. Its anomaly scale is made from this.
namespace latent {

/// The rows of its table that a network did not learn to reconstruct. They stay in its stage, for
/// any later stage that is fitted to its embedding.
struct HeldOutRows {
    /// For a larger table with that many rows, of which the `fitted` ones were this one.
    HeldOutRows renumbered(const RowSet& fitted, Index all_rows) const {
        return {all_rows, fitted.at(rows)};
    }

    /// Of many rows it saves only a sample.
    void save(Record& stage) const;
    /// Without rows if the stage has none, or was fitted to a table of another length.
    static HeldOutRows load(const Record& stage, Index table_rows);

    Index table_rows = 0;
    std::vector<Index> rows{};  ///< ascending
};

/// By how much rows score higher for having been fitted. A stage has it only until it is written.
struct Optimism {
    /// For a larger table, of which the `fitted` rows were.
    Optimism renumbered(const RowSet& fitted) const;

    void save(Record& stage) const;
    /// Removes it from the stage.
    static Optimism take_from(Record& stage);

    std::map<Index, double> by_row;  ///< 0 for the others
};

}  // namespace latent
