#pragma once

#include "base/progress.hpp"
#include "formats/annotated_array.hpp"
#include "formats/infer/roles.hpp"
#include "formats/options.hpp"

/// Applies the options for roles and missing values to what a reader returned.
namespace latent::formats {

struct ReadResult {
    store::Document document;
    Strings one_hot{};  ///< the annotations that are still to be one-hot encoded
};

/// `document` has the name of the input, and any annotations that its format keeps apart.
ReadResult to_document(store::Document document, const RawTable& raw, const ReadOptions& options,
                       Progress& progress);
ReadResult to_document(const std::string& name, AnnotatedArray contents, ReadOptions options,
                       Progress& progress);

/// The values of an annotation under the rule for missing values, with a note of any word that it
/// takes for one. Ids stay as they were typed.
Rows with_missing_marked(const Annotation& entry, const MissingValues& missing, Progress& progress);

}  // namespace latent::formats
