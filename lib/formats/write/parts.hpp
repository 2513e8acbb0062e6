#pragma once

#include <set>

#include "store/document.hpp"

namespace latent::formats {

/// One array of a document, as a table to export.
struct Part {
    /// Whether it is an entry of /rows. Its name is then that of its one column.
    bool is_annotation() const { return path.starts_with("rows/"); }
    bool is_per_row() const { return !path.starts_with("model/") && path != "history"; }

    std::string path;  ///< as in latent-h5(5), without the first slash
    Table table;
};

using Parts = std::vector<Part>;

/// In the order of a whole export's columns; the model's arrays and the history come last.
Parts parts_of(const store::Document& document);

/// The same `parts`, with the categories of `feature_order` in their places among the data.
Parts in_feature_order(Parts parts, const Strings& feature_order);

Strings columns_of(const Parts& parts);

/// The `wanted` names; or if one is taken, all with the first of _2, _3, ... that frees them. They
/// are added to `taken`.
Strings claim_names(const Strings& wanted, std::set<std::string>& taken);

}  // namespace latent::formats
