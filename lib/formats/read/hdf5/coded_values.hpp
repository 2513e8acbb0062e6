#pragma once

#include <map>

#include "table/row_source.hpp"

/// Decoding of category codes, masks, and sentinels for missing values. A missing value
/// becomes NaN among numbers, and the empty string in text.
namespace latent::formats {

/// A type that holds the values and a missing one: text for integers that float64 would round.
Type type_with_missing(const RowSource& values);

/// Numbers of which those among `sentinels` are missing. They keep their type if none is.
Rows with_missing(const Rows& numbers, std::vector<double> sentinels);
Rows with_missing(const Rows& texts, const std::string& sentinel);

/// The least int32 or int64, which is R's NA, is missing. Other types are left as they are.
Rows with_r_missing(const Rows& values);

/// Values that are missing where `mask` is not 0.
Rows masked_values(const Rows& values, const Rows& mask);

/// The `categories` that `codes` count from 0; a negative code is missing. For errors, `label`
/// names the file and `path` the categories.
Rows category_values(const Rows& codes, const Rows& categories, const std::string& label,
                     const std::string& path);

/// The `names` of the codes of an HDF5 enumeration; a code without one is missing. Booleans stay
/// numbers, and so does everything if there are no names.
Rows enumerated_values(const Rows& codes, const std::map<Index, std::string>& names);

}  // namespace latent::formats
