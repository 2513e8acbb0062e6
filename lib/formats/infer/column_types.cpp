#include "formats/infer/column_types.hpp"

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
        const bool missing = kind == ParsedCell::Kind::missing;
        if (missing ? ids && !cell.empty() : !survives_as_number(cell, value, style.decimal, ids))
            return Array::of(cells);
        any_number |= !missing;
        numbers.push_back(value);
    }
    return any_number ? Array::of(numbers) : Array::of(cells);
}

}  // namespace latent::formats
