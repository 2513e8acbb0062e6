#pragma once

#include "formats/text/lines.hpp"
#include "table/numbers.hpp"

/// The numbers of a text table.
namespace latent::formats {

NumberStyle sniff_number_style(const Lines& lines, std::optional<Decimal> decimal,
                               const MissingValues& missing);

/// Cells as an annotation: numbers if every one would be written back as it was typed, else text.
/// Unless they are `ids`, 2.0 passes for 2.
Array annotation_values(const Strings& cells, const NumberStyle& style, bool ids);

}  // namespace latent::formats
