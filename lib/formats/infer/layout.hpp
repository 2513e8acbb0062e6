#pragma once

#include "formats/text/lines.hpp"

namespace latent::formats {

/// Where the table lies in a text file, among titles, comments and footnotes.
struct TableLayout {
    Index width = 0;
    Line header{};        ///< `width` cells, or none; one that the file leaves out has null data
    Index titles = 0;     ///< lines above the header, or above the first row if there is no header
    Index first_row = 0;  ///< lines above the first row

    /// Lines within the table that are not rows.
    struct SkippedLines {
        Index blanks = 0;  ///< of empty cells
        Index comments = 0;
    };

    /// Calls `visit` on each row, which has `width` cells; a line of another width is an Error.
    SkippedLines for_each_row(const Lines& lines, Callback<void(const Line&)> visit) const;

    /// Last lines with blanks and no number are footnotes if their text is unlike that above them,
    /// and else rows of missing values.
    void refuse_footnotes(const Lines& lines, const NumberStyle& style) const;
};

TableLayout infer_layout(const Lines& lines, const NumberStyle& style,
                         std::optional<Header> header);

/// Whether the first of `lines`, which has numbers in the columns `numeric`, is a header all the
/// same: doses, hours, years, or pandas' 0, 1, 2. An Error if it may be either.
bool is_numeric_header(std::span<const Line> lines, std::span<const Index> numeric,
                       const NumberStyle& style);

}  // namespace latent::formats
