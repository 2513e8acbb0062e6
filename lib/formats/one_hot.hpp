#pragma once

#include <vector>

#include "store/document.hpp"

/// Annotations as features: a column "NAME=LEVEL" for each level, which is 1 or 0, or else missing.
namespace latent::formats {

struct Factor {
    std::string name;
    Strings levels;
};

/// The levels that the annotation `name` has in any of `parts`, in order.
Factor find_levels(std::span<store::Document> parts, const std::string& name);

/// What `column` would be a level of: all that comes before any of its equals signs.
Strings possible_factors(const std::string& column);

/// The factors of `document` whose levels are among the columns `wanted`.
std::vector<Factor> factors_among(const Strings& wanted, const store::Document& document);

/// Appends the columns of the levels to the data. Any other level is an Error.
void add_levels(store::Document& document, const Factor& factor);

}  // namespace latent::formats
