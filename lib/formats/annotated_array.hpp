#pragma once

#include "table/annotations.hpp"
#include "table/table.hpp"

namespace latent::formats {

/// What the reader of a format returns: an array, in the shape that its own program shows, with any
/// names and annotations.
struct AnnotatedArray {
    /// The array as a table, with column names that all differ.
    Table table() const;

    /// Columns become rows. The names of each become the names of the other.
    AnnotatedArray transposed() const;

    /// Refuses names and text that are not UTF-8, except in the annotations that will be `dropped`.
    void require_utf8(const Strings& dropped) const;

    Rows values;
    Schema schema{};  ///< empty if the format lacks it
    Annotations rows{};
    /// Whether ids and labels may be among the columns, as in a text table.
    bool infer_roles = false;
    /// What each column counts, such as "Antibody Capture"; empty if the format lacks it.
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
AnnotatedArray from_data_frame(const std::vector<FrameBlock>& blocks);
/// An entry that has several columns gives NAME_1, NAME_2, ...
AnnotatedArray from_data_frame(const Annotations& frame);

/// The array with its dimensions in reverse order. A sparse one stays sparse. A dense one is
/// transposed in memory when it is first read, so transposing it back costs nothing.
Rows transposed_rows(const Rows& array);

}  // namespace latent::formats
