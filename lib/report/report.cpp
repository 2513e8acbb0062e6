#include "report/report.hpp"

#include <fmt/format.h>

#include <array>
#include <charconv>
#include <cmath>
#include <list>
#include <map>
#include <nlohmann/json.hpp>

#include "formats/text/lines.hpp"

namespace latent {
namespace {

std::string with_digits(double value, int significant) {
    constexpr int most_digits = 15;  // that float64 is sure to hold
    std::array<char, 32> text{};
    const auto end = std::to_chars(text.data(), text.data() + text.size(), value,
                                   std::chars_format::general, std::min(significant, most_digits));
    return {text.data(), end.ptr};
}

constexpr int fewest_digits = 4;

std::string field(const auto& value) {
    return printable(fmt::to_string(value));
}

std::string field(double value) {
    return rounded(value);
}

std::string field(ExactNumber number) {
    return fmt::to_string(number.value);
}

template <class T>
std::string field(const std::vector<T>& values) {
    Strings items;
    for (const T& value : values) items.push_back(field(value));
    return join(items, ",");
}

/// Both end at the second digit of the error, unless that is too small to matter.
std::string field(const Estimate& estimate) {
    constexpr double smallest_error = 1e-4;
    const auto [value, error, row_error] = estimate;
    if (!std::isfinite(error) || error < smallest_error)
        return rounded(value) + '\t' + with_digits(error, 2);
    const int decimals = std::max(1 - decade_of(error), 0);
    return fmt::format("{0:.{2}f}\t{1:.{2}f}", value, error, decimals);
}

std::string field(const RoundedNumbers& numbers) {
    return field(numbers.shown);
}

/// Prevents CSV injection: an apostrophe goes before what a spreadsheet would run as a formula,
/// even between double quotes. Numbers and lists of them stay as they are. It also goes before a
/// double quote, which a reader would take to open a quoted cell.
std::string escape_formula(const std::string& text) {
    const bool numbers = std::ranges::all_of(
        split(text, ','), [](const std::string& item) { return parse_double(item).has_value(); });
    const bool formula = !numbers && formats::looks_like_formula(replace_all(text, "\"", ""));
    return formula || text.starts_with('"') ? '\'' + text : text;
}

/// Tab-separated text has no quoting, as its cells have no tabs or line ends.
std::string quoted_if_needed(const std::string& text, char separator) {
    const bool plain =
        separator == '\t' || text.find_first_of(std::string{separator, '"'}) == std::string::npos;
    return plain ? text : formats::quoted_cell(text);
}

std::string cell(const Report::Value& value, char separator) {
    const bool text =
        std::holds_alternative<std::string>(value) || std::holds_alternative<Strings>(value);
    const std::string shown = std::visit([](const auto& own) { return field(own); }, value);
    return quoted_if_needed(text ? escape_formula(shown) : shown, separator);
}

nlohmann::ordered_json json_of(const auto& value) {
    using Own = std::decay_t<decltype(value)>;
    if constexpr (std::is_same_v<Own, RoundedNumbers>) {
        return value.values;
    } else if constexpr (std::is_same_v<Own, ExactNumber> || std::is_same_v<Own, Estimate>) {
        return value.value;
    } else {
        return value;
    }
}

nlohmann::ordered_json object_of(const Report& report) {
    auto object = nlohmann::ordered_json::object();
    const Report apart = report.with_errors_apart();
    for (const auto& [key, value] : apart.entries)
        object[key] = std::visit([](const auto& own) { return json_of(own); }, value);
    return object;
}

std::string dumped(const nlohmann::ordered_json& json) {
    return json.dump(2, ' ', true, nlohmann::json::error_handler_t::replace) + '\n';
}

}  // namespace

int decade_of(double value) {
    return static_cast<int>(std::floor(std::log10(std::abs(value))));
}

std::string rounded(double value, double scale) {
    if (value == 0) return "0";
    if (!std::isfinite(value)) return fmt::to_string(value);
    const int last = std::isnormal(scale) ? std::min(decade_of(scale), 0) - 2 : -2;
    return with_digits(value, std::max(fewest_digits, decade_of(value) - last + 1));
}

std::string text_cell(const std::string& text, char separator) {
    return cell(text, separator);
}

void Report::add(std::string key, Value value) {
    entries.emplace_back(std::move(key), std::move(value));
}

void Report::add_all(const Report& more) {
    entries.insert(entries.end(), more.entries.begin(), more.entries.end());
}

Report Report::with_errors_apart() const {
    Report apart;
    for (const auto& [key, value] : entries) {
        const auto* estimate = std::get_if<Estimate>(&value);
        apart.add(key, estimate ? estimate->value : value);
        if (estimate) apart.add(key + "_standard_error", estimate->error);
        if (estimate && estimate->row_error) apart.add(key + "_row_error", *estimate->row_error);
    }
    return apart;
}

Report Report::with_row_errors_apart() const {
    Report apart;
    for (const auto& [key, value] : entries) {
        const auto* estimate = std::get_if<Estimate>(&value);
        apart.add(key, estimate ? Estimate{estimate->value, estimate->error} : value);
        if (estimate && estimate->row_error)
            apart.add(key + "_row_error", Estimate{*estimate->row_error});
    }
    return apart;
}

std::string Report::lines() const {
    std::string text;
    const Report apart = with_row_errors_apart();
    for (const auto& [key, value] : apart.entries)
        text += fmt::format("{}\t{}\n", cell(key, '\t'), cell(value, '\t'));
    return text;
}

std::string Report::json() const {
    return dumped(object_of(*this));
}

std::string table_lines(std::span<const Report> rows, char separator) {
    std::list<std::string> keys;
    std::map<std::string, std::list<std::string>::iterator> places;
    for (const Report& row : rows) {
        auto next = keys.begin();  // a new key goes after the one that it follows in its row
        for (const auto& entry : row.entries) {
            if (!places.contains(entry.first)) places[entry.first] = keys.insert(next, entry.first);
            next = std::next(places[entry.first]);
        }
    }
    Strings header;
    std::map<std::string, std::size_t> columns;
    for (const auto& key : keys) {
        columns[key] = header.size();
        header.push_back(cell(key, separator));
    }
    std::string text = join(header, {&separator, 1}) + '\n';
    for (const Report& row : rows) {
        Strings cells(header.size());
        for (const auto& [key, value] : row.entries) cells[columns[key]] = cell(value, separator);
        text += join(cells, {&separator, 1}) + '\n';
    }
    return text;
}

std::string table_json(std::span<const Report> rows) {
    auto array = nlohmann::ordered_json::array();
    for (const Report& row : rows) array.push_back(object_of(row));
    return dumped(array);
}

}  // namespace latent
