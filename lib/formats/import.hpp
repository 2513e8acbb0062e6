#pragma once

#include "formats/read.hpp"

namespace latent::formats {

struct ImportOptions {
    ReadOptions read{};
    /// NAME=FILE, for the entry NAME of /rows. The files of one name stack.
    Strings lists{};
    Shape image_shape{};  ///< height, width and perhaps channels
    bool label_from_filename = false;
    std::string like{};  ///< a table or a model, whose columns the result is to have
};

/// Reads `inputs` and stacks their rows. Columns are matched by name, and an annotation that an
/// input lacks is empty for its rows.
store::Document import_files(const Strings& inputs, const ImportOptions& options,
                             Progress& progress);

/// Reads the means and log-variances of posteriors, as an embedding. `log_variances` may be empty.
store::Document import_embedding(const std::string& means, const std::string& log_variances,
                                 const ImportOptions& options, Progress& progress);

}  // namespace latent::formats
