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

    /// Refuses names and text that are not UTF-8, except in the annotations that will be `dropped`.
    void require_utf8(const Strings& dropped) const;

    Rows values;
    Schema schema{};  ///< empty where the format does not tell
    Annotations rows{};
    /// Whether ids and labels may be among the columns, as in a text table.
    bool mixed = false;
    /// What each column counts, such as "Antibody Capture"; empty where the format does not tell.
    Strings feature_types{};
};

/// Columns of a data frame that are stored together.
struct FrameBlock {
    Strings names;
    Rows values;
    bool annotations = false;  ///< even if they are numbers
};

/// A data frame, whose numbers become the columns. Text, and integers that float64 would round, are
/// annotations.
Contents frame_contents(const std::vector<FrameBlock>& blocks);
/// An entry that has several columns gives NAME_1, NAME_2, ...
Contents frame_contents(const Annotations& frame);

/// The array with its dimensions in reverse order. A sparse one stays sparse. A dense one is turned
/// in memory when it is first read, so turning it back costs nothing.
Rows transposed_rows(const Rows& array);

}  // namespace latent::formats
