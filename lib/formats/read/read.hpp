#pragma once

#include "base/progress.hpp"
#include "formats/options.hpp"
#include "store/document.hpp"

namespace latent::formats {

/// Reads FILE, FILE:ARRAY or "-" in any supported format, which is recognised by content, or a
/// folder of images.
store::Document read(const std::string& name, const ReadOptions& options, Progress& progress);

/// The same, and sets `one_hot` to the names of the annotations that the role of that name chose.
store::Document read(const std::string& name, const ReadOptions& options, Progress& progress,
                     Strings& one_hot);

/// The same by the default rules. `expected_schema` is asked for only if the file is not one of
/// ours.
store::Document read_lazily(const std::string& name, Callback<ExpectedSchema()> expected_schema,
                            Progress& progress);

/// Reads a table with a row for each class. The names become its labels.
store::Document read_class_table(const std::string& name, Progress& progress);

/// Reads one value per row, to become the entry `entry` of /rows; `rows` of them, where known.
/// `columns` are those of the same table, which may be the wrong way round.
Rows read_list(const std::string& name, const std::string& entry, std::optional<Index> rows,
               std::string_view encoding, Index columns = 0);

/// The values of an annotation under the rule for missing values, with a note of any word that it
/// takes for one. Ids stay as they were typed.
Rows with_missing_marked(const Annotation& entry, const MissingValues& missing, Progress& progress);

}  // namespace latent::formats
