#pragma once

#include "store/document.hpp"

/// Which columns are categorical.
namespace latent::formats {

/// Whether it holds truth values, or text whose values recur. If most occur only once, it is an id
/// or free text: a new row would most likely have a new level (the Good–Turing estimate).
bool has_recurring_levels(const RowSource& values);

/// The entries of /rows that have recurring levels, and are not labels, ids, results, one-hot
/// encoded, or among the `excluded`.
Strings likely_categoricals(const store::Document& document, const Strings& excluded = {});

/// The columns that the `entries` of --categorical stand for. Those `excluded` have other roles.
Strings named_categoricals(const store::Document& document, const Strings& entries,
                           const Strings& excluded);

}  // namespace latent::formats
