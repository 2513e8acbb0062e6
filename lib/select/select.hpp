#pragma once

#include "base/progress.hpp"
#include "select/condition.hpp"
#include "store/document.hpp"
#include "table/row_set.hpp"

namespace latent::store {

/// Rows from `first` to `last`, counted from 1.
struct RowRange {
    /// A UsageError if the text is no range.
    static RowRange parse(std::string_view text);

    Index first = 1;
    std::optional<Index> last{};
};

/// The filters come first, and the random samples are drawn from the rows that pass them all.
struct Selection {
    std::optional<Strings> classes{};
    std::vector<Condition> conditions{};
    std::vector<RowRange> ranges{};
    std::optional<double> fraction{};
    std::string group{};
    std::optional<Index> per_class{};
    bool invert = false;
    Index seed = 0;
};

/// The rows that `selection` keeps.
RowSet choose_rows(const Document& document, const Selection& selection, Progress& progress);

/// The document with only those rows.
Document with_rows(Document document, const RowSet& rows);

}  // namespace latent::store
