#pragma once

#include "formats/write/into.hpp"

/// Which row of the results belongs to which row of the user's file.
namespace latent::formats {

/// The per-row contents of the user's file.
struct OriginalFile {
    std::string name;
    Index rows = 0;
    std::vector<Annotation> columns{};  ///< a name may occur twice
    /// Its tables of numbers, to one of which the model may have been applied.
    std::vector<store::Document> tables{};
};

/// For each row of the original, that of the results; empty if the order is the same.
using RowOrder = std::vector<Index>;

Rows reordered(const Rows& values, const RowOrder& order);

struct MatchedResults {
    Parts parts;  ///< those that did not come from the original, in its order
    RowOrder order;
};

/// The features that the original must have for `document`.
Strings fingerprinted_columns(const store::Document& document);

/// Rows are matched by id if both have one, and else taken in order. It is an Error if their
/// annotations or features then differ, or if a table with named columns leaves nothing to check.
MatchedResults match_rows(const OriginalFile& original, const IntoRequest& request);

}  // namespace latent::formats
