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

/// How a file spells its numbers.
struct NumberStyle {
    Decimal decimal = Decimal::point;
    bool certain = false;  ///< the user gave the decimal mark, so the other groups thousands
    Strings missing{};

    Reading read(std::string_view cell) const;
};

NumberStyle find_number_style(const Lines& lines, const TextOptions& options);

/// Cells as an annotation: integers or floats if that loses nothing, else text. "007" stays text.
Array annotation_values(const Strings& cells, const NumberStyle& style);

}  // namespace latent::formats
