#pragma once

#include "table/annotations.hpp"
#include "table/table.hpp"

namespace latent::formats {

/// What the reader of a format gives: an array in the shape that its maker sees, and whatever goes
/// with it.
struct Contents {
    /// The array as a table, with column names that all differ.
    Table table() const;

    /// Columns become rows. The names of each become the names of the other.
    Contents transposed() const;

    Rows values;
    Schema schema{};  ///< empty where the format does not tell
    Annotations rows{};
    /// Whether ids and labels may be among the columns, as in a text table.
    bool mixed = false;
};

/// A data frame, whose entries of numbers become the columns. The rest are annotations.
Contents frame_contents(const Annotations& frame);

/// The array with its dimensions in reverse order. A sparse one stays sparse. A dense one is turned
/// in memory when it is first read, so turning it back costs nothing.
Rows transposed_rows(const Rows& array);

}  // namespace latent::formats
