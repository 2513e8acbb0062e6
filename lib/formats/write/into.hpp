#pragma once

#include "base/progress.hpp"
#include "formats/options.hpp"
#include "formats/write/parts.hpp"
#include "store/io/input.hpp"
#include "store/io/output.hpp"

/// Adding results to a copy of the user's own file.
namespace latent::formats {

/// What is to be added to which file.
struct IntoRequest {
    const store::Input& original;
    const store::Document& document;
    const Parts& parts;
    const ReadOptions& options;
    bool ignore_features;
    Progress& progress;
};

/// Says how to get the document's data, if it has any that is not among the parts.
void note_unused_data(const IntoRequest& request);

/// Appends cells to the header and the rows, fills missing values from the data, and changes
/// nothing else.
void add_to_text(const store::Output& output, const IntoRequest& request);

/// Adds to obs and obsm.
void add_to_h5ad(const store::Output& output, const IntoRequest& request);

}  // namespace latent::formats
