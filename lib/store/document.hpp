#pragma once

#include <optional>
#include <vector>

#include "math/record.hpp"
#include "table/annotations.hpp"
#include "table/fingerprints.hpp"
#include "table/numbers.hpp"
#include "table/table.hpp"

namespace latent::store {

constexpr std::string_view format_name = "latent-tools";
constexpr Index format_version = 2;

/// On import, a column with one of these names, in any case, becomes /rows/label.
inline const Strings label_names{"label", "class", "target"};
inline bool is_label_name(std::string_view name) {
    return position(label_names, lowercase(name)).has_value();
}

/// What a file holds, in the layout of latent-h5(5). Per-row arrays are read when they are used.
struct Document {
    std::string name{};  ///< where it came from, for messages

    std::optional<Table> data{};
    Rows embedding{};
    Rows embedding_logvar{};
    Rows probabilities{};
    Annotations rows{};
    /// Of rows that a model with categorical columns has made: the columns of the data, and among
    /// them the entries of /rows that hold its categories.
    Strings feature_order{};
    std::vector<Record> stages{};
    Strings history{};
    /// Of the rows of the user's table that the results came from.
    Fingerprints fingerprints{};
    /// How that table was read: the options of latent-import, and the number style that was found.
    Record import_options{};
    bool selected = false;       ///< latent-select has left out some rows
    bool reconstructed = false;  ///< the data are reconstructions by the model

    /// 0 if nothing in it has rows.
    Index row_count() const;

    /// What a tool works on: the data if there is any, else the embedding.
    Table table() const;
    bool has_table() const { return data || embedding; }

    /// That of the table that its model was fitted to; empty without a model.
    Schema model_schema() const;

    /// Those of /rows, the data and the embedding.
    Strings column_names() const;
    /// The first of those with this name; or else /rows/label, if is_label_name(column).
    std::optional<Annotation> find_column(const std::string& column) const;

    /// Like find_column(), but a column of the data is moved to /rows, and none is an Error.
    Rows set_aside(const std::string& column);

    /// Moves the named columns of the data that have no values at all to /rows.
    void set_aside_empty_columns();
    /// Moves back those of `columns` that the data lacks, and that /rows has as numbers.
    void restore_columns(const Strings& columns);

    /// For numbers that an annotation holds as text.
    NumberStyle number_style() const { return NumberStyle::load(import_options); }

    /// /rows/label, which must be there.
    Rows label_column() const;
    /// The same as names.
    Strings labels() const { return as_names(*label_column()); }
};

}  // namespace latent::store
