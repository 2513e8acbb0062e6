#include "table/numbers.hpp"

#include <array>
#include <cctype>
#include <cmath>
#include <limits>

namespace latent {
namespace {

using Kind = ParsedCell::Kind;

constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();
constexpr std::string_view digits = "0123456789";

/// The whole part of a number without the marks between its groups of digits. Groups have three
/// digits, but in India all before the last have two.
std::optional<std::string> ungrouped(std::string_view whole, char mark) {
    const Strings groups = split(whole, mark);
    if (groups.size() == 1) return groups[0];
    const auto lead = parse_integer(groups[0]).value_or(0);
    if (lead == 0 || std::abs(lead) > 999) return {};
    const std::size_t inner = mark == ',' && groups[1].size() == 2 && std::abs(lead) < 100 ? 2 : 3;
    for (std::size_t i = 1; i < groups.size(); ++i) {
        if (groups[i].size() != (i + 1 < groups.size() ? inner : 3) ||
            groups[i].find_first_not_of(digits) != std::string::npos)
            return {};
    }
    return join(groups, "");
}

/// A number with that decimal mark. Spaces, apostrophes or the other mark may group thousands.
std::optional<double> parse_localised(std::string_view cell, Decimal decimal) {
    if (cell.find_first_of(digits) == std::string_view::npos || cell.ends_with(',')) return {};
    std::string text = replace_all(cell, "\u2212", "-");
    for (const auto* space : {"\u00a0", "\u202f", "'", "\u2019"})
        text = replace_all(text, space, " ");
    const auto mark = text.find(decimal == Decimal::point ? '.' : ',');
    const char other = decimal == Decimal::point ? ',' : '.';
    const auto whole =
        ungrouped(text.substr(0, mark), text.find(' ') == std::string::npos ? other : ' ');
    if (!whole) return {};
    if (mark != std::string::npos) return parse_double(*whole + '.' + text.substr(mark + 1));
    return whole->find('.') == std::string::npos ? parse_double(*whole) : std::nullopt;
}

/// The fast path for a number such as -12.5, of at most 15 digits; NaN for anything else. The
/// digits and the power of ten are both exact in float64, so their quotient is correctly rounded
/// (Clinger, 1990).
double parse_short(std::string_view cell, char mark) {
    static constexpr std::array powers{1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6, 1e7,
                                       1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14};
    if (cell.empty() || cell.size() > powers.size() || cell.back() < '0') return not_a_number;
    const auto minus = static_cast<std::size_t>(cell[0] == '-');
    std::int64_t whole = 0;
    std::size_t decimals = 0;
    for (std::size_t at = minus; at < cell.size(); ++at) {
        if (const auto digit = static_cast<unsigned char>(cell[at] - '0'); digit < 10) {
            whole = 10 * whole + digit;
        } else if (cell[at] == mark && decimals == 0) {
            decimals = cell.size() - 1 - at;
        } else {
            return not_a_number;
        }
    }
    return std::copysign(static_cast<double>(whole) / powers[decimals],
                         0.5 - static_cast<double>(minus));
}

/// A fast path of parse_localised() for a decimal comma without thousands separators.
std::optional<double> parse_plain_comma(std::string_view cell) {
    std::array<char, 32> text{};
    if (cell.size() > text.size() || cell.ends_with(',')) return {};
    std::ranges::transform(cell, text.begin(), [](char c) {
        if (c == '.') return ' ';
        return c == ',' ? '.' : c;
    });
    return parse_double({text.data(), cell.size()});
}

/// A number with a currency, a percent sign, a short unit, or an accountant's minus.
bool has_unit_or_sign(std::string_view cell) {
    if (cell.find_first_of(digits) == std::string_view::npos) return false;
    const Amount amount(cell);
    cell = amount.number;
    if (const auto space = cell.rfind(' ');
        space != std::string_view::npos && cell.size() - space <= 4 &&
        cell.find_first_of(digits, space) == std::string_view::npos) {
        cell = cell.substr(0, space);
    }
    for (const std::string_view symbol : {"(", ")", "-"}) {
        if (cell.starts_with(symbol)) cell = trim(cell.substr(symbol.size()));
        if (cell.ends_with(symbol)) cell = trim(cell.substr(0, cell.size() - symbol.size()));
    }
    return parse_localised(cell, Decimal::point) || parse_localised(cell, Decimal::comma);
}

[[gnu::noinline]] ParsedCell read_any(const NumberStyle& style, std::string_view cell) {
    const Decimal decimal = style.decimal;
    if (decimal == Decimal::point || cell.find('.') == std::string_view::npos) {
        if (const auto value = parse_double(cell))
            return {std::isnan(*value) ? Kind::missing : Kind::number, *value};
    }
    if (decimal == Decimal::comma) {
        if (const auto value = parse_plain_comma(cell)) return {Kind::number, *value};
    }
    if (style.missing.is_missing_token(cell)) return {Kind::missing, not_a_number};
    if (std::isalpha(static_cast<unsigned char>(cell[0])) != 0) return {Kind::text, not_a_number};
    const auto value = parse_localised(cell, decimal);
    if (!value) return {has_unit_or_sign(cell) ? Kind::malformed : Kind::text, not_a_number};
    const bool grouped = cell.find(decimal == Decimal::point ? ',' : '.') != std::string_view::npos;
    const auto other = decimal == Decimal::point ? Decimal::comma : Decimal::point;
    if (grouped && !style.certain && parse_localised(cell, other))
        return {Kind::ambiguous, not_a_number};
    return {Kind::number, *value};
}

}  // namespace

Amount::Amount(std::string_view cell) : number(cell) {
    for (const std::string_view candidate : {"%", "$", "€", "£", "¥", "₹", "₩", "₽", "₺", "₪"}) {
        const auto at = cell.find(candidate);
        if (at == std::string_view::npos) continue;
        if (cell.find_first_of(digits) < at &&
            cell.find_first_of(digits, at) != std::string_view::npos)
            return;
        const auto bare = [](std::string_view part) {
            return std::string(trim(replace_all(replace_all(part, "\u00a0", " "), "\u202f", " ")));
        };
        sign = candidate;
        number = bare(cell.substr(0, at)) + bare(cell.substr(at + sign.size()));
        if (number.starts_with('(') && number.ends_with(')'))  // an accountant's minus
            number = '-' + number.substr(1, number.size() - 2);
        return;
    }
}

ParsedCell NumberStyle::read(std::string_view cell) const {
    const double value = parse_short(cell, decimal == Decimal::point ? '.' : ',');
    const ParsedCell parsed =
        std::isnan(value) ? read_any(*this, cell) : ParsedCell{Kind::number, value};
    for (const double number : missing_numbers) {
        if (parsed.value == number) return {Kind::missing, not_a_number};
    }
    return parsed;
}

void NumberStyle::save(Record& record) const {
    record.values["found_decimal"] = name_of(decimal);
    record.values["found_decimal_is_certain"] = Index{certain};
}

NumberStyle NumberStyle::load(const Record& record) {
    if (!record.values.contains("found_decimal")) return {};
    return {record.choice<Decimal>("found_decimal"),
            record.integer("found_decimal_is_certain") != 0};
}

void DecimalVotes::add(std::string_view cell) {
    if (std::ranges::none_of(cell, [](char c) { return c == '.' || c == ','; })) return;
    const std::string number = Amount(cell).number;
    if (is_code(std::string_view(number).substr(0, number.find_first_of(".,")))) return;  // 01.02
    const bool point = parse_localised(number, Decimal::point).has_value();
    if (point != parse_localised(number, Decimal::comma).has_value()) ++(point ? points : commas);
}

NumberStyle DecimalVotes::style(NumberStyle without_votes) const {
    if (points + commas == 0) return without_votes;
    return {commas > points ? Decimal::comma : Decimal::point, points == 0 || commas == 0,
            without_votes.missing};
}

bool is_code(std::string_view cell) {
    constexpr std::size_t exact_digits = std::numeric_limits<double>::digits10;
    constexpr std::size_t shortest_telephone_number = 8;
    const auto are_digits = [](std::string_view text) {
        return !text.empty() &&
               std::ranges::all_of(text, [](char c) { return c >= '0' && c <= '9'; });
    };
    if (cell.size() < 2) return false;
    if (cell[0] == '+')
        return cell.size() > shortest_telephone_number &&
               are_digits(replace_all(cell.substr(1), " ", ""));
    if (cell.size() > exact_digits) {
        if (cell.ends_with(".0")) cell.remove_suffix(2);
        if (cell.starts_with('-')) cell.remove_prefix(1);
    }
    if (are_digits(cell)) return cell[0] == '0' || cell.size() > exact_digits;
    const auto letter = cell.find('E');
    return letter != std::string_view::npos && are_digits(cell.substr(0, letter)) &&
           are_digits(cell.substr(letter + 1));
}

Rows as_numbers(const Rows& values, const NumberStyle& of_file) {
    if (values->type() != Type::text) return values;
    const auto cells = values->all().to_vector<std::string>();
    DecimalVotes votes;
    for (const auto& cell : cells) votes.add(cell);
    const NumberStyle style = votes.style(of_file);
    std::vector<double> numbers;
    for (const auto& cell : cells) {
        const auto [kind, value] = style.read(Amount(cell).number);
        if ((kind != Kind::number && kind != Kind::missing) || is_code(cell)) return values;
        numbers.push_back(value);
    }
    return rows_of(Array::of(numbers));
}

}  // namespace latent
