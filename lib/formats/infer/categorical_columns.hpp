#pragma once

#include "store/document.hpp"

/// Which columns are categorical.
namespace latent::formats {

/// The entries of /rows that hold text or truth values, and are not labels, ids, results, one-hot
/// encoded, or among the `excluded`. A column in which most values occur only once is an id or free
/// text: a new row would most likely have a new level (the Good–Turing estimate).
Strings likely_categoricals(const store::Document& document, const Strings& excluded = {});

/// The columns that the `entries` of --categorical stand for. Those `excluded` have other roles.
Strings named_categoricals(const store::Document& document, const Strings& entries,
                           const Strings& excluded);

}  // namespace latent::formats
