#pragma once

#include "base/progress.hpp"
#include "formats/options.hpp"
#include "formats/write/parts.hpp"
#include "store/io/input.hpp"
#include "store/io/output.hpp"
#include "table/row_comparison.hpp"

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

/// Appends cells to the header and the rows, and fills missing values. All else stays as it is.
void add_to_text(const store::Output& output, const IntoRequest& request);

/// Adds to obs and obsm.
void add_to_h5ad(const store::Output& output, const IntoRequest& request);

// Which row of the results belongs to which row of the original: row_matching.cpp.

/// The per-row contents of the user's file.
struct OriginalFile {
    std::string name;
    Index rows = 0;
    std::vector<Annotation> columns{};  ///< a name may occur twice
    /// Its tables of numbers, to one of which the model may have been applied.
    std::vector<store::Document> tables{};
};

struct MatchedResults {
    Parts parts;  ///< those that did not come from the original, in its order
    RowOrder order;
};

/// Those of the stored fingerprints; or of a table that no model has changed, those of its data.
Strings fingerprinted_columns(const store::Document& document);

/// Rows are matched by id if both have one, and else taken in order. It is an Error if their
/// annotations or features then differ, or if a table with named columns leaves nothing to check.
MatchedResults match_rows(const OriginalFile& original, const IntoRequest& request);

}  // namespace latent::formats
