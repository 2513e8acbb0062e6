#include "formats/infer/numbers.hpp"

#include <cmath>

namespace latent::formats {
namespace {

bool survives_as_number(const std::string& cell, double value, Decimal decimal, bool ids) {
    if (!std::isfinite(value) || is_code(cell)) return false;
    const std::string typed = decimal == Decimal::comma ? replace_all(cell, ",", ".") : cell;
    if (typed == fmt::to_string(value)) return true;
    // Programs differ in when they use an exponent, and in whether they write 2.0.
    const bool written_by_program =
        value == std::floor(value) || typed.find('e') != std::string::npos;
    return !ids && written_by_program && parse_double(typed) == value;
}

}  // namespace

NumberStyle sniff_number_style(const Lines& lines, std::optional<Decimal> decimal,
                               const MissingValues& missing) {
    if (decimal) return {*decimal, true, missing};
    DecimalVotes votes;
    Index cells = 0;
    lines.scan([&](const Line& line) {
        for (const Cell& cell : line) votes.add(cell.raw);
        cells += std::ssize(line);
        // Between commas, a decimal comma is too rare to search a whole file for.
        return votes.points + votes.commas < 1000 &&
               (cells < 20'000 || lines.separator() != Separator::comma);
    });
    // Semicolons speak for the comma, so a column such as 1.1, 1.2 cannot settle it the other way.
    const bool semicolons = lines.separator() == Separator::semicolon;
    NumberStyle style = votes.style({semicolons ? Decimal::comma : Decimal::point, false, missing});
    if (semicolons && style.decimal == Decimal::point) style.certain = false;
    return style;
}

Array annotation_values(const Strings& cells, const NumberStyle& style, bool ids) {
    std::vector<std::int64_t> integers;
    for (const auto& cell : cells) {
        const auto integer = parse_integer(cell);
        if (!integer || std::to_string(*integer) != cell) break;
        integers.push_back(*integer);
    }
    if (integers.size() == cells.size()) return Array::of(integers);

    std::vector<double> numbers;
    bool any_number = false;
    for (const auto& cell : cells) {
        const auto [kind, value] = style.read(cell);
        const bool missing = kind == Reading::Kind::missing;
        if (missing ? ids && !cell.empty() : !survives_as_number(cell, value, style.decimal, ids))
            return Array::of(cells);
        any_number |= !missing;
        numbers.push_back(value);
    }
    return any_number ? Array::of(numbers) : Array::of(cells);
}

}  // namespace latent::formats
