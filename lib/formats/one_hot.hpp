#pragma once

#include <vector>

#include "store/document.hpp"

/// One-hot encoding of annotations: a column "NAME=LEVEL" for each level, of 1, 0 or missing.
namespace latent::formats {

struct Categorical {
    std::string name;
    Strings levels;
};

/// The levels that the annotation `name` has in any of `parts`, in order.
Categorical find_levels(std::span<store::Document> parts, const std::string& name);

/// The names of which `column` may be an indicator: each prefix that ends before an equals sign.
Strings possible_categoricals(const std::string& column);

/// The categorical columns of `document` whose levels are among the columns `wanted`.
std::vector<Categorical> categoricals_among(const Strings& wanted, const store::Document& document);

/// Appends the indicators of the levels to the data. Any other level is an Error.
void one_hot_encode(store::Document& document, const Categorical& categorical);

}  // namespace latent::formats
