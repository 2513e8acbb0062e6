#pragma once

#include "store/layout.hpp"
#include "table/annotations.hpp"
#include "table/table.hpp"
#include "table/views.hpp"

namespace latent::formats {

using store::most_columns;

/// What a reader returns: an array, shaped as its own program shows it, with names and annotations.
struct AnnotatedArray {
    /// The array as a table, with column names that all differ.
    Table table() const;

    /// Columns become rows. The names of each become the names of the other.
    AnnotatedArray transposed() const;

    Rows values;
    Schema schema{};  ///< empty if the format lacks it
    Annotations rows{};
    /// Whether ids and labels may be among the columns, as in a text table.
    bool infer_roles = false;
    /// What each column counts, such as "Antibody Capture"; empty if the format lacks it.
    Strings feature_types{};
    Strings set_aside{};  ///< columns that are annotations, unless the user or a model wants them
    /// Whether the rows are the cells of one sample, which a stack must tell apart.
    bool is_sample = false;
    bool from_text = false;  ///< so that --encoding applies
};

/// The array with its dimensions in reverse order. A sparse one stays sparse. A dense one is
/// transposed in memory when it is first read, so transposing it back costs nothing.
Rows transposed_rows(const Rows& array);

/// Rows that hold `value` everywhere, and take no memory.
template <class T>
Rows constant_rows(const T& value, const Shape& shape) {
    const Type type = Array::of(std::vector{value}).type();
    const Index columns = element_count(std::span(shape).subspan(1));
    return lazy_rows(type, shape, [=](Index /*first*/, Index count) {
        return Array::of(std::vector<T>(count * columns, value)).reshaped({count, columns});
    });
}

}  // namespace latent::formats
