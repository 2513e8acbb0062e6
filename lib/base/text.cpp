#include "base/text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cstdlib>

namespace latent {
namespace {

std::string_view without_plus(std::string_view text) {
    return text.size() > 1 && text[0] == '+' && text[1] != '-' ? text.substr(1) : text;
}

}  // namespace

std::string_view trim(std::string_view text) {
    const auto blank = [](char c) { return c == ' ' || (c >= '\t' && c <= '\r'); };
    constexpr std::string_view no_break_space = "\u00a0";
    while (true) {
        if (!text.empty() && blank(text.front())) {
            text.remove_prefix(1);
        } else if (!text.empty() && blank(text.back())) {
            text.remove_suffix(1);
        } else if (text.starts_with(no_break_space)) {
            text.remove_prefix(no_break_space.size());
        } else if (text.ends_with(no_break_space)) {
            text.remove_suffix(no_break_space.size());
        } else {
            return text;
        }
    }
}

std::string lowercase(std::string_view text) {
    std::string result(text);
    for (char& c : result) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
    return result;
}

std::string uppercase(std::string_view text) {
    std::string result(text);
    for (char& c : result) c = static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
    return result;
}

Strings split(std::string_view text, char separator) {
    Strings parts;
    for (auto at = text.find(separator); at != std::string_view::npos; at = text.find(separator)) {
        parts.emplace_back(text.substr(0, at));
        text.remove_prefix(at + 1);
    }
    parts.emplace_back(text);
    return parts;
}

std::string join(std::span<const std::string> parts, std::string_view separator) {
    return fmt::format("{}", fmt::join(parts, separator));
}

std::string replace_all(std::string_view text, std::string_view from, std::string_view to) {
    std::string result;
    for (auto at = text.find(from); at != std::string_view::npos; at = text.find(from)) {
        result.append(text.substr(0, at)).append(to);
        text.remove_prefix(at + from.size());
    }
    return result.append(text);
}

std::string_view unquoted(std::string_view text) {
    const bool quoted =
        text.size() > 1 && text.front() == text.back() && (text[0] == '"' || text[0] == '\'');
    return quoted ? text.substr(1, text.size() - 2) : text;
}

std::string escape_slashes(std::string_view name) {
    return replace_all(replace_all(name, "%2F", "%252F"), "/", "%2F");
}

std::optional<Index> position(std::span<const std::string> names, std::string_view name) {
    const auto found = std::find(names.begin(), names.end(), name);
    if (found == names.end()) return {};
    return found - names.begin();
}

std::optional<double> parse_double(std::string_view text) {
    text = without_plus(text);
    double value = 0;
    const auto [end, status] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (status == std::errc::invalid_argument || end != text.data() + text.size()) return {};
    // from_chars does not say whether an out-of-range number is huge or tiny.
    return status == std::errc() ? value : std::strtod(std::string(text).c_str(), nullptr);
}

std::optional<std::int64_t> parse_integer(std::string_view text) {
    text = without_plus(text);
    std::int64_t value = 0;
    const auto [end, status] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (status != std::errc() || end != text.data() + text.size()) return {};
    return value;
}

std::string counted(Index count, std::string_view noun) {
    std::string digits = std::to_string(count);
    for (Index at = std::ssize(digits) - 3; at > 0; at -= 3) digits.insert(at, 1, ',');
    const std::string_view plural = noun.ends_with('s') ? "es" : "s";
    return fmt::format("{} {}{}", digits, noun, count == 1 ? "" : plural);
}

std::string describe_bytes(double bytes) {
    std::string_view units = "KMGT";
    for (bytes /= 1024; bytes >= 999.5 && units.size() > 1; bytes /= 1024) units.remove_prefix(1);
    return fmt::format("{:.3g}{}", bytes, units[0]);
}

std::string listed(std::span<const std::string> names) {
    if (names.size() <= 12) return join(names, ", ");
    return fmt::format("{}, ..., {}", join(names.first(4), ", "), names.back());
}

std::string in_quotes(std::string_view text) {
    std::size_t length = 60;
    if (text.size() <= length) return fmt::format("\"{}\"", text);
    while (length > 0 && (text[length] & 0xc0) == 0x80) --length;  // not inside a UTF-8 character
    return fmt::format("\"{}...\"", text.substr(0, length));
}

std::string printable(std::string_view text) {
    std::string result;
    for (std::size_t at = 0; at < text.size(); ++at) {
        const auto byte = static_cast<unsigned char>(text[at]);
        if (byte < 0x20 || byte == 0x7f) {
            result += fmt::format("\\x{:02x}", byte);
        } else if (byte == 0xc2 && at + 1 < text.size() && (text[at + 1] & 0xe0) == 0x80) {
            result += fmt::format("\\u{:04x}", static_cast<unsigned char>(text[++at]));
        } else {
            result += text[at];
        }
    }
    return result;
}

}  // namespace latent
