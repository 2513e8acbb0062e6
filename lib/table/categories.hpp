#pragma once

#include <map>
#include <vector>

#include "table/table.hpp"

/// Categorical columns: their levels, and the codes or indicators that stand for them.
namespace latent {

/// Beyond this a column is free text, whose levels would outweigh the rest of a model.
constexpr Index most_levels = 10'000;

/// By level: how many rows have it.
using LevelCounts = std::map<std::string, Index>;

/// Adds the values that are not missing. It may stop once there are more than `most_levels`.
void count_levels(const RowSource& values, LevelCounts& counts);

/// In numerical order if all are numbers, and else in alphabetical order.
Strings sorted_levels(const LevelCounts& counts);

/// The number of each row's level; NaN if it is missing, or is new and so counted in `unknown`. A
/// level may be spelled as another program would: 2 or 2.0, True or TRUE.  → [N×1]
Rows level_codes(const RowSource& values, const Strings& levels, LevelCounts& unknown);

/// A column as the numbers of its levels.
struct CodedColumn {
    /// With the sorted_levels() that it has. An Error if there are more than `most_levels`.
    explicit CodedColumn(const RowSource& values);
    CodedColumn(const RowSource& values, Strings known);

    Strings levels;
    std::vector<std::int32_t> codes;  ///< the number of each row's level; −1 if it has none
};

/// "site=north"
std::string indicator_name(const std::string& column, const std::string& level);
/// The names of which `column` may be an indicator: each prefix that ends before an equals sign.
Strings possible_categoricals(const std::string& column);

/// A column of the user's table, and the columns that stand for it in a schema.
struct Feature {
    bool is_categorical() const { return !levels.empty(); }

    std::string name;
    IndexRange columns;
    Strings levels{};
    bool one_hot = false;  ///< it has an indicator for each level, in place of one column of codes
};

std::vector<Feature> features_of(const Schema& schema);
Strings feature_names(const Schema& schema);

/// The columns that stand for no category.
std::vector<Index> numeric_columns(const Schema& schema);
Schema numeric_part(const Schema& schema);

/// For each of the `rows`, the level with the nearest code or the largest indicator.
Strings level_names(MatrixView<const double> rows, const Feature& feature);

}  // namespace latent
