#pragma once

#include "base/progress.hpp"
#include "formats/infer/to_document.hpp"
#include "formats/options.hpp"
#include "store/document.hpp"

namespace latent::formats {

/// Reads FILE, FILE:ARRAY, a folder or "-". The format is recognised by content.
store::Document read(const std::string& name, const ReadOptions& options, Progress& progress);

/// The same, with the names that --one-hot chose.
ReadResult read_with_one_hot(const std::string& name, const ReadOptions& options,
                             Progress& progress);

/// The same by the default rules. `expected_schema` is not called for a latent-tools file.
store::Document read_lazily(const std::string& name, Callback<ExpectedSchema()> expected_schema,
                            Progress& progress);

/// Reads a table with a row for each class. The names become its labels.
store::Document read_class_table(const std::string& name, Progress& progress);

/// Reads one value per row, to become the entry `entry` of /rows; `rows` of them, where known.
/// `columns` are those of the same table, which may be the wrong way round.
Rows read_list(const std::string& name, const std::string& entry, std::optional<Index> rows,
               std::string_view encoding, Index columns = 0);

}  // namespace latent::formats
