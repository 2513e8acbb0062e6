#pragma once

#include <cmath>

#include "profile/column_store.hpp"
#include "table/categories.hpp"

/// The statistics that compare a group of rows with all others, in one column.
namespace latent::profile {

/// NaN is what cannot be told, or does not apply.
struct Contrast {
    Index column = 0;
    double inside = NAN;  ///< the mean
    double outside = NAN;
    /// The standardised mean difference: over the root of the mean of the two variances.
    double effect_size = NAN;
    /// The probability that a value inside exceeds one outside, with ties as halves.
    double auc = NAN;
    /// Of Wilcoxon's rank sum, without the correction for ties. It orders the columns as `auc`
    /// does, but discounts those with missing values.
    double z_score = NAN;
    double log2_fold_change = NAN;
    double nonzero_inside = NAN;
    double nonzero_outside = NAN;
};

/// A Contrast for each group, of which `sizes` has the rows. Those that are not among the `values`
/// are zero, and rows without a group are left out. For `counts`, the effect size and the fold
/// change are those of log(1 + x). The values are overwritten.
std::vector<Contrast> contrast_groups(std::span<Nonzero> values, const CodedColumn& groups,
                                      std::vector<Index> sizes, bool counts);

/// The rows that have a value in a categorical column, and those of them that have one level.
struct LevelCount {
    Index rows;
    Index with_level;
};

/// The same for the indicator of a level, in one group that is among `all` rows.
Contrast contrast_level(LevelCount inside, LevelCount all);

}  // namespace latent::profile
