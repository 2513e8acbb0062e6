#pragma once

#include "preprocess/marginal.hpp"
#include "preprocess/summary.hpp"

namespace latent {

/// The values that a column can have: those of its grid, within its range.
struct Support {
    /// Of each column, without its outliers.
    static std::vector<Support> of(const Summary& summary, Type type);

    double nearest(double value) const { return grid.rounded(std::clamp(value, low, high)); }

    /// For a conditional mean: it is rounded only if the grid is so fine that this costs little.
    double imputed(double mean) const {
        return grid.is_fine(high - low) ? nearest(mean) : grid.snapped(std::clamp(mean, low, high));
    }

    static void save(std::span<const Support> columns, Record& stage);
    /// None if the stage has none.
    static std::vector<Support> load(const Record& stage, Index width);

    double low;
    double high;
    DecimalGrid grid;
};

}  // namespace latent
