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

/// For each row of the original, that of the results.
class RowOrder {
public:
    RowOrder() = default;  ///< the same order
    explicit RowOrder(std::vector<Index> rows) : rows_(std::move(rows)) {}

    /// `values` of the results, in the order of the original.
    Rows operator()(const Rows& values) const;

private:
    std::vector<Index> rows_;
};

struct MatchedResults {
    Parts parts;  ///< those that did not come from the original, in its order
    RowOrder order;
};

/// Rows are matched by id if both have one, and else taken in order. It is an Error if their
/// annotations or features then differ, or if a table with named columns leaves nothing to check.
MatchedResults match_rows(const OriginalFile& original, const IntoRequest& request);

}  // namespace latent::formats
