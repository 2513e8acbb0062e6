#pragma once

#include "formats/read/read.hpp"

namespace latent::formats {

struct ImportOptions {
    ReadOptions read{};
    Strings labels{};  ///< files, which stack
    /// NAME=FILE, for the entry NAME of /rows. The files of one name stack too.
    Strings lists{};
    Shape image_shape{};  ///< height, width and perhaps channels
    bool label_from_filename = false;
    std::string like{};  ///< a table or a model, whose columns the result is to have
    /// Files with the means of posteriors, and perhaps their log-variances, in place of inputs.
    std::string embedding{};
    std::string log_variances{};
};

/// Reads `inputs` and stacks their rows. Columns are matched by name, and an annotation that an
/// input lacks is empty for its rows.
store::Document import_files(const Strings& inputs, const ImportOptions& options,
                             Progress& progress);

// Two of its steps, in label_files.cpp.

/// Adds the annotations of --labels and --rows to `whole`, which is the `parts` stacked.
void add_lists(const ImportOptions& options, const std::vector<store::Document>& parts,
               store::Document& whole, Progress& progress);

/// For each row of the `parts`, the name of its file.
Rows labels_of_files(const Strings& inputs, const std::vector<store::Document>& parts,
                     Progress& progress);

}  // namespace latent::formats
