#pragma once

#include "formats/text/lines.hpp"

/// Infers the separator and the decimal mark of a text table.
namespace latent::formats {

/// The separator that cuts the first lines of `text` into a regular table with numbers in it.
/// None for a single column.
std::optional<Separator> sniff_separator(const Text& text);

/// The same for a table with free text, which may hold any separator: the one that cuts the first
/// line so that a cell names the `column`.
std::optional<Separator> sniff_separator(const Text& text, std::string_view column);

/// In a sheet, only numbers that were typed as text show the mark.
NumberStyle sniff_number_style(const Lines& lines, std::optional<Decimal> decimal,
                               const MissingValues& missing);

/// The most common number of cells; of equally common ones, the last to appear.
Index modal_width(const std::vector<Line>& lines);

}  // namespace latent::formats
