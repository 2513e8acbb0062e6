#pragma once

#include "formats/text/lines.hpp"

namespace latent::formats {

/// What one cell holds.
struct Reading {
    enum class Kind {
        number,
        gap,
        text,
        ambiguous,  ///< 1,234 where nothing settles what the comma means
        malformed,  ///< meant as a number, such as $5, 12% or 3 kg
    };

    bool is_meant_as_number() const { return kind != Kind::gap && kind != Kind::text; }

    Kind kind;
    double value;
};

/// A cell such as -€5, ($5.00) or 17 % taken apart. `symbol` is empty if it has no currency or
/// percent sign, and `number` is then the whole cell.
struct Amount {
    explicit Amount(std::string_view cell);

    std::string_view symbol;
    std::string number;
};

/// How a file spells its numbers.
struct NumberStyle {
    Decimal decimal = Decimal::point;
    bool certain = false;  ///< the user gave the decimal mark, so the other groups thousands
    Strings missing{};
    bool unanimous = false;  ///< some cells make sense with this mark only, and none with the other

    /// A number with a currency or percent sign is malformed here, as only its column can tell.
    Reading read(std::string_view cell) const;
    /// A spreadsheet wrote it, with the marks of all its cells, so a unanimous file settles €1,234.
    Reading read(const Amount& amount) const;
};

NumberStyle find_number_style(const Lines& lines, const TextOptions& options);

/// Cells as an annotation: integers or floats if that loses nothing, else text. "007" stays text.
Array annotation_values(const Strings& cells, const NumberStyle& style);

}  // namespace latent::formats
