#include "formats/read/excel/number_format.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>

#include "table/numbers.hpp"

namespace latent::formats::excel {
namespace {

/// The first section of a format code, which is for positive numbers, taken apart.
struct FormatCode {
    explicit FormatCode(std::string_view code) {
        const auto take = [&](std::size_t count, std::size_t closing = 0) {
            const auto taken = code.substr(0, count);
            code.remove_prefix(std::min(taken.size() + closing, code.size()));
            return taken;
        };
        while (!code.empty() && code[0] != ';') {
            const char c = take(1)[0];
            if (c == '"') {
                literals.back() += take(code.find('"'), 1);
            } else if (c == '\\') {
                literals.back() += take(1);
            } else if (c == '_' || c == '*') {
                take(1);  // padding, by a character of perhaps several bytes
                while (!code.empty() && (code[0] & 0xc0) == 0x80) take(1);
            } else if (c == '[') {
                add_bracket(take(code.find(']'), 1));
            } else {
                symbols += lowercase({&c, 1});
                if (c == '0' || c == '#') {
                    literals.emplace_back();
                } else {
                    literals.back() += c;
                }
            }
        }
    }

    /// [$€-407] is a currency and a locale, and [h] elapsed hours. The rest are colours and such.
    void add_bracket(std::string_view inside) {
        if (inside.starts_with('$')) literals.back() += inside.substr(1, inside.find('-') - 1);
        if (inside.empty() || inside.find_first_not_of("hmsHMS") != std::string_view::npos) return;
        symbols += lowercase(inside);
        elapsed = true;
    }

    bool has_any(std::string_view wanted) const {
        return symbols.find_first_of(wanted) != std::string::npos;
    }

    /// Letters after a digit are a unit, as in 0.00 USD.
    bool is_date_or_time() const {
        return symbols.find_first_of("ymdhs") < symbols.find_first_of("0#?");
    }

    std::string symbols;  ///< all that is not quoted, in lower case
    Strings literals{""};
    bool elapsed = false;
};

/// Moves the decimal point, since 0.07 × 100 is not 7.
double hundredfold(double value) {
    const Strings parts = split(fmt::to_string(value) + "e0", 'e');
    return parse_double(fmt::format("{}e{}", parts[0], parse_integer(parts[1]).value_or(0) + 2))
        .value_or(HUGE_VAL);
}

std::string clock_time(std::chrono::milliseconds time) {
    const std::chrono::hh_mm_ss parts(time);
    const auto fraction = parts.subseconds().count();
    return fmt::format("{}{:02}:{:02}:{:02}{}", parts.is_negative() ? "-" : "",
                       parts.hours().count(), parts.minutes().count(), parts.seconds().count(),
                       fraction == 0 ? "" : fmt::format(".{:03}", fraction));
}

}  // namespace

NumberFormat::NumberFormat(std::string_view code, bool date1904) : date1904_(date1904) {
    constexpr std::size_t longest_code = 1024;  // Excel allows 255 characters
    if (code.size() > longest_code)
        throw Error("the Excel workbook is damaged: a number format has over {} bytes",
                    longest_code);
    const FormatCode parts(code);
    if (parts.is_date_or_time()) {
        const Kind with_time = parts.has_any("yd") ? Kind::date_and_time : Kind::time;
        kind_ = parts.elapsed ? Kind::duration : parts.has_any("hs") ? with_time : Kind::date;
        return;
    }
    literals_ = parts.literals;
    zeros_ = std::ranges::count(parts.symbols, '0');
    sign_ = Amount(join(literals_, "")).sign;
    const bool hyphenated = literals_.size() > 2 &&
                            position(std::span(literals_).subspan(1, literals_.size() - 2), "-");
    if (parts.has_any("%")) {
        kind_ = Kind::percent;
    } else if ((zeros_ > 1 || hyphenated) && sign_.empty() && !parts.has_any(".,e/")) {
        kind_ = Kind::code;
    }
}

// ECMA-376, part 1, 18.8.30. Those from 27 to 36, and from 50, are East Asian and Thai.
std::string_view NumberFormat::built_in(Index id) {
    const auto among = [id](Index first, Index last) { return id >= first && id <= last; };
    if (among(5, 8) || id == 42 || id == 44) return "$0";
    if (among(9, 10) || among(67, 68)) return "0%";
    if (id == 46 || id == 79) return "[h]:mm";
    if (id == 22 || id == 77) return "yyyy-mm-dd h:mm";
    if (among(18, 21) || among(32, 33) || among(45, 47) || among(75, 80)) return "h:mm";
    if (among(14, 17) || among(27, 36) || among(50, 58) || among(71, 81)) return "yyyy-mm-dd";
    return "General";
}

std::string NumberFormat::show(double value) const {
    if (is_plain()) return fmt::to_string(value);
    if (kind_ == Kind::code) return show_code(value);
    if (is_text()) return show_date(value);
    if (kind_ == Kind::percent) value = hundredfold(value);
    if (sign_ == "%") return fmt::format("{}%", value);
    return fmt::format("{}{}{}", value < 0 ? "-" : "", sign_, std::abs(value));
}

std::string NumberFormat::show_iso(std::string_view date) const {
    std::string text(trim(replace_all(replace_all(date, "T", " "), "Z", "")));
    if (text.ends_with(".000")) text.resize(text.size() - 4);
    return kind_ == Kind::date && text.ends_with(" 00:00:00") ? text.substr(0, text.find(' '))
                                                              : text;
}

std::string NumberFormat::show_code(double value) const {
    if (value < 0 || value != std::floor(value)) return fmt::to_string(value);
    std::string text = fmt::format("{:0{}.0f}", value, zeros_);
    // The digits fill their places from the right, and the first place takes all that are left.
    auto at = text.size();
    for (auto i = literals_.size() - 1; i > 0 && at > 0; --i) text.insert(at--, literals_[i]);
    return literals_[0] + text;
}

std::string NumberFormat::show_date(double days) const {
    using namespace std::chrono;
    constexpr double most_days = 2'958'466;                // from 1900 to the end of 9999
    if (!(std::abs(days) < most_days)) return "########";  // as Excel shows it
    const auto time = round<milliseconds>(duration<double, std::chrono::days::period>(days));
    if (kind_ == Kind::duration || (kind_ == Kind::time && days < 1)) return clock_time(time);

    // Day 1 is 1 January 1900, and day 60 a 29 February that never was.
    const bool before_leap_day = days > 0 && days < 60;
    const sys_days epoch = date1904_ ? 1904y / 1 / 1 : 1899y / 12 / (before_leap_day ? 31 : 30);
    const auto midnight = floor<std::chrono::days>(epoch + time);
    const year_month_day date(midnight);
    const auto text =
        fmt::format("{:04}-{:02}-{:02}", static_cast<int>(date.year()),
                    static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()));
    const auto rest = epoch + time - midnight;
    return kind_ == Kind::date && rest == 0ms ? text : text + ' ' + clock_time(rest);
}

}  // namespace latent::formats::excel
