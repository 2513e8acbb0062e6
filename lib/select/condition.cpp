#include "select/condition.hpp"

#include <cmath>
#include <compare>

#include "table/annotations.hpp"

namespace latent {
namespace {

using Order = std::partial_ordering;

bool has_digits(std::string_view word, std::size_t least, std::size_t most) {
    return word.size() >= least && word.size() <= most &&
           word.find_first_not_of("0123456789") == std::string_view::npos;
}

bool is_month(const std::string& word) {
    static const Strings months = split(
        "january february march april may june july august september october november december",
        ' ');
    return word.size() >= 3 &&
           std::ranges::any_of(months, [&](const auto& month) { return month.starts_with(word); });
}

/// Whether it is a date whose bytes do not sort by time: 01/03/2024, 1 Mar 24, 03/2024, 2024-3-1.
bool is_unsortable_date(const std::string& text) {
    if (parse_double(text)) return false;
    std::string spaced = lowercase(text);
    std::ranges::replace_if(
        spaced, [](char c) { return c == '/' || c == '.' || c == '-' || c == ','; }, ' ');
    Strings words = split(spaced, ' ');
    std::erase(words, "");
    words.resize(3);
    const auto is_part = [&](int i) { return has_digits(words[i], 1, 2) || is_month(words[i]); };
    const auto is_year = [&](int i) { return has_digits(words[i], 4, 4); };
    if (is_year(0))
        return is_part(1) && is_part(2) && (words[1].size() != 2 || words[2].size() != 2);
    return is_part(0) && (is_year(1) || (is_part(1) && (is_year(2) || has_digits(words[2], 2, 2))));
}

void refuse_unsortable_date(const Condition& condition, const std::string& text) {
    if (!condition.is_inequality() || !is_unsortable_date(text)) return;
    throw Error(
        "{} is ordered byte by byte, which is wrong for a date such as {}; write the dates year "
        "first, as in 2024-03-01, both in the table and in the condition",
        in_quotes(condition.name), in_quotes(text));
}

/// The number that the user typed, with either decimal mark if only one makes sense.
std::optional<double> parse_number(std::string_view text, const NumberStyle& style) {
    const NumberStyle other{style.decimal == Decimal::point ? Decimal::comma : Decimal::point};
    ParsedCell parsed = style.read(text);
    if (parsed.kind != ParsedCell::Kind::number && parsed.kind != ParsedCell::Kind::ambiguous)
        parsed = other.read(text);
    return parsed.kind == ParsedCell::Kind::number ? std::optional(parsed.value) : std::nullopt;
}

/// Text such as $5, R$5, USD 5 or 5 kg split into unit and number. An id such as A5 has no unit.
struct Quantity {
    explicit Quantity(std::string_view text) {
        constexpr std::string_view letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
        const Amount amount(text);
        unit = amount.sign;
        number = amount.number;
        const auto first = number.find_first_not_of(letters);
        if (first == std::string::npos) return;
        const std::string core = number.substr(first, number.find_last_not_of(letters) + 1 - first);
        if (number.size() - core.size() > 3 || (unit.empty() && trim(core) == core)) return;
        unit += replace_all(number, core, "");
        number = trim(core);
    }

    std::string unit;
    std::string number;
};

/// Compares a column of text with a condition's value: as numbers if that is one, with or without
/// a unit, and otherwise by bytes.
class TextComparator {
public:
    TextComparator(const Condition& condition, const RowSource& cells,
                   const NumberStyle& file_style)
        : condition_(condition) {
        refuse_unsortable_date(condition, condition.value);
        const Quantity value(condition.value);
        unit_ = value.unit;
        if (!parse_number(value.number, {.certain = true})) return;
        DecimalVotes votes;
        for_each_name(cells, [&](Index /*row*/, const std::string& cell) {
            votes.add(Quantity(cell).number);
            has_exact_match_ |= cell == condition.value;
        });
        style_ = votes.style(file_style);
        number_ = parse_number(value.number, style_);
        if (!number_ && condition_.is_inequality()) refuse(condition.value);
    }

    Order operator()(const std::string& cell) {
        refuse_unsortable_date(condition_, cell);
        if (cell == condition_.value) return Order::equivalent;
        if (cell.empty() || condition_.value.empty()) return Order::unordered;
        if (!number_) return cell <=> condition_.value;
        // 9.5 matches 9.50, unless both occur, as in codes. 7 never matches 007.
        if (!condition_.is_inequality() &&
            (has_exact_match_ || is_code(cell) || is_code(condition_.value)))
            return Order::unordered;
        const auto [unit, number] = Quantity(cell);
        const ParsedCell parsed = style_.read(number);
        if (!parsed.is_meant_as_number()) return Order::unordered;
        if (unit_.empty()) unit_ = unit;
        if (parsed.kind == ParsedCell::Kind::number && (unit.empty() || unit == unit_))
            return parsed.value <=> *number_;
        if (condition_.is_inequality()) refuse(cell);
        return Order::unordered;
    }

private:
    [[noreturn]] void refuse(const std::string& text) const {
        throw Error(
            "cannot order {} by {}: amounts need the same sign or unit, and a clear decimal mark",
            in_quotes(condition_.name), in_quotes(text));
    }

    const Condition& condition_;
    std::string unit_;
    NumberStyle style_;
    std::optional<double> number_;
    bool has_exact_match_ = false;
};

/// The value is rounded as the cells were, so that 0.1 matches the 0.1 of a float32 array.
template <class T>
void compare_numbers(std::span<T> cells, const Condition& condition, std::vector<Order>& results) {
    const auto number = MissingValues().is_missing_token(condition.value)
                            ? NAN
                            : parse_number(Amount(condition.value).number, {});
    if (!number) {
        throw Error("{} holds numbers, and {} is not one", in_quotes(condition.name),
                    in_quotes(condition.value));
    }
    const auto whole = parse_integer(condition.value);
    long double wanted = std::is_same_v<T, float> ? static_cast<float>(*number) : *number;
    if (std::is_integral_v<T> && whole) wanted = static_cast<long double>(*whole);
    for (const long double cell : cells)
        results.push_back(std::isnan(cell) && std::isnan(wanted) ? Order::equivalent
                                                                 : cell <=> wanted);
}

}  // namespace

Condition Condition::parse(std::string_view text) {
    auto at = text.find_first_of("=<>");
    if (at != std::string_view::npos && at > 0 && text.substr(at - 1, 2) == "!=") --at;
    if (at == std::string_view::npos || trim(text.substr(0, at)).empty())
        throw UsageError(
            "{} is not NAME=VALUE, NAME<VALUE or NAME>VALUE; quote a condition for the shell",
            in_quotes(text));
    const std::size_t length = text.substr(at + 1).starts_with('=') ? 2 : 1;
    const auto value = trim(text.substr(at + length));
    if (value.starts_with('<') || value.starts_with('>'))
        throw UsageError("{} must compare with one of =, !=, <, <=, > and >=", in_quotes(text));
    return {std::string(trim(text.substr(0, at))), replace_all(text.substr(at, length), "==", "="),
            std::string(unquoted(value))};
}

std::vector<bool> Condition::test(const RowSource& values, const NumberStyle& file_style) const {
    std::vector<bool> passed;
    std::optional<TextComparator> compare_text;
    if (values.type() == Type::text) compare_text.emplace(*this, values, file_style);
    for_each_block(values, [&](Index /*first*/, const Array& block) {
        std::vector<Order> results;
        block.visit([&]<class T>(MatrixView<T> /*cells*/) {
            if constexpr (std::is_arithmetic_v<T>) {
                compare_numbers(block.as<T>(), *this, results);
            } else {
                for (const auto& cell : block.as<T>())
                    results.push_back(compare_text.value()(cell));
            }
        });

        for (const Order order : results) {
            const bool holds = (relation[0] == '<' && std::is_lt(order)) ||
                               (relation[0] == '>' && std::is_gt(order)) ||
                               (relation.back() == '=' && std::is_eq(order));
            passed.push_back(holds != (relation == "!="));
        }
    });
    return passed;
}

}  // namespace latent
