#pragma once

#include "formats/read/join.hpp"
#include "formats/read/read.hpp"

namespace latent::formats {

struct ImportOptions {
    ReadOptions read{};
    Strings labels{};  ///< files, which stack
    /// NAME=FILE, for the entry NAME of /rows. The files of one name stack too.
    Strings lists{};
    Shape image_shape{};  ///< height, width and perhaps channels
    bool label_from_filename = false;
    std::optional<Join> join{};  ///< without it, the inputs must have the same columns
    std::string like{};          ///< a table or a model, whose columns the result is to have
    /// Files with the means of posteriors, and perhaps their log-variances, in place of inputs.
    std::string embedding{};
    std::string log_variances{};
};

/// Reads `inputs` and stacks their rows. Columns are matched by name, and an annotation that an
/// input lacks is empty for its rows.
store::Document import_files(const Strings& inputs, ImportOptions options, Progress& progress);

}  // namespace latent::formats
