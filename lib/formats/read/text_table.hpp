#pragma once

#include "base/progress.hpp"
#include "formats/infer/layout.hpp"
#include "formats/infer/roles.hpp"
#include "store/io/input.hpp"

namespace latent::formats {

/// A table whose cells are separated by commas, tabs, semicolons, bars or white space; or a sheet.
struct TextTable {
    /// Infers the dialect and the layout, as far as the `options` do not give them.
    TextTable(const store::File& file, const ReadOptions& options, Progress& progress);
    /// The same for text that is already cut into cells.
    TextTable(Lines cells, const ReadOptions& options, Progress& progress);

    RawTable read(Progress& progress) const;

    Lines lines;
    NumberStyle style;
    TableLayout layout;
    std::optional<Index> text_column;  ///< the place of that which the options name
    bool keep_totals;
    std::string signature;
};

/// A checksum of the first line without its digits, which copies of a table share while they are
/// written in the same way.
std::string layout_signature(const store::File& file);

}  // namespace latent::formats
