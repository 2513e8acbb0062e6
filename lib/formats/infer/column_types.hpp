#pragma once

#include <cmath>

#include "formats/text/lines.hpp"

namespace latent::formats {

/// Infers a column's type from its cells, one at a time.
struct ColumnSniffer {
    using Kind = ParsedCell::Kind;

    /// The first number settles which currency or percent sign all must have, if any.
    ParsedCell read(std::string_view cell, const NumberStyle& style) {
        const ParsedCell plain = style.read(cell);
        if (plain.kind != Kind::malformed && sign.empty()) return plain;
        if (!plain.is_meant_as_number()) return plain;
        const Amount amount(cell);
        if (numbers == 0) sign = amount.sign;
        if (!sign.empty() && amount.sign == sign) return style.read(amount.number);
        return {Kind::malformed, std::nan("")};
    }

    void add(const Cell& cell, const ParsedCell& parsed) {
        if (parsed.is_meant_as_number()) ++numbers;
        if (parsed.kind == Kind::text) ++texts;
        if (parsed.kind != Kind::missing && !std::isfinite(parsed.value)) {
            if (!first_bad) first_bad = {cell, parsed.kind};
            one_word = one_word && cell.raw == first_bad->first.raw;
        }
        whole = whole && !(std::floor(parsed.value) < parsed.value);
        codes =
            whole &&
            (codes || (!is_plain(cell.raw) && parsed.kind == Kind::number && is_code(cell.raw)));
        consecutive = consecutive && whole && (numbers == 1 || parsed.value == last + 1) &&
                      !std::isnan(parsed.value);
        last = parsed.value;
    }

    /// A fast check that spares most whole numbers is_code().
    static bool is_plain(std::string_view cell) {
        return cell.size() < 2 || (cell.size() < 4 && cell[0] > '0' && cell[1] != 'E');
    }

    /// A single word among numbers, however frequent, is probably an undeclared missing value.
    bool is_numeric() const { return !codes && (numbers >= texts || (one_word && numbers > 0)); }

    std::string_view sign;
    Index numbers = 0;
    Index texts = 0;
    std::optional<std::pair<Cell, Kind>> first_bad;
    bool one_word = true;  ///< all that are not numbers are the same
    bool whole = true;
    bool codes = false;  ///< all are whole, and one would not survive as a number
    bool consecutive = true;
    double last = 0;
};

/// Cells as an annotation: numbers if every one would be written back as it was typed, else text.
/// Unless they are `ids`, 2.0 passes for 2.
Array annotation_values(const Strings& cells, const NumberStyle& style, bool ids);

}  // namespace latent::formats
