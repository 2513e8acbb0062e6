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

/// What a file holds, in the layout of latent-h5(5). Per-row arrays are read when they are used.
struct Document {
    std::string name{};  ///< where it came from, for messages

    std::optional<Table> data{};
    Rows embedding{};
    Rows embedding_logvar{};
    Rows probabilities{};
    Annotations rows{};
    std::vector<Record> stages{};
    Strings history{};
    /// Of the rows of the user's table that the results came from.
    Fingerprints fingerprints{};
    /// How that table was read: the options of latent-import, and what was found of its spelling.
    Record import_options{};

    /// 0 if nothing in it has rows.
    Index row_count() const;

    /// What a tool works on: the data if there is any, else the embedding.
    Table table() const;

    /// Those of /rows, and then those of the data.
    Strings column_names() const;

    /// The entry `column` of /rows. If it is a column of the data instead, it is moved there.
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
