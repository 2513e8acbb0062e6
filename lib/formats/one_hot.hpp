#pragma once

#include <vector>

#include "base/progress.hpp"
#include "store/document.hpp"

/// One-hot encoding of annotations: a column "NAME=LEVEL" for each level, of 1, 0 or missing.
namespace latent::formats {

struct Categorical {
    std::string name;
    Strings levels;
};

/// The levels that the annotation `name` has in at least `fewest` rows of the `parts`, in order.
Categorical find_levels(std::span<store::Document> parts, const std::string& name,
                        Index fewest = 1);

/// level_codes(), with a note that counts the new levels of the file `input`.
Rows code_levels(const RowSource& values, const Categorical& categorical, const std::string& input,
                 Progress& progress);

/// A column for each level, with the value `missing` where the code is NaN.  [N×1] → [N×L]
Rows indicators(const Rows& codes, const Categorical& categorical, Type type, float missing);

/// The categorical columns of `document` whose levels are among the columns `wanted`.
std::vector<Categorical> categoricals_among(const Strings& wanted, const store::Document& document);

/// Appends the indicators of the levels to the data. Any other level is a missing value.
void one_hot_encode(store::Document& document, const Categorical& categorical, Progress& progress);

}  // namespace latent::formats
