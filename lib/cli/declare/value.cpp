#include "cli/declare/value.hpp"

#include <array>
#include <cmath>
#include <map>

namespace latent::cli {
namespace {

/// A number and one of the `units`; otherwise NaN.
double with_unit(std::string_view text, const std::map<std::string, double>& units) {
    const auto end = text.find_last_of("0123456789.") + 1;
    const auto unit = units.find(lowercase(trim(text.substr(end))));
    return unit == units.end() ? NAN
                               : parse_double(text.substr(0, end)).value_or(NAN) * unit->second;
}

double clock_time(std::string_view text) {
    const Strings parts = split(replace_all(text, "-", ":"), ':');
    constexpr std::array<double, 4> units{1, 60, 3600, 86400};
    const bool has_days = text.find('-') != std::string_view::npos;
    if (parts.size() > units.size() || has_days != (parts.size() == units.size())) return NAN;
    double seconds = 0;
    for (std::size_t i = 0; i < parts.size(); ++i)
        seconds += units[i] * parse_double(parts[parts.size() - 1 - i]).value_or(NAN);
    return seconds;
}

}  // namespace

void parse(std::string_view text, const Range& range, double& value) {
    const auto number = parse_double(text);
    if (!number || !std::isfinite(*number)) throw UsageError("must be a number");
    if (range.excludes_least && *number <= range.least)
        throw UsageError("must be above {}", range.least);
    if (*number < range.least) throw UsageError("must be at least {}", range.least);
    if (*number > range.most) throw UsageError("must be at most {}", range.most);
    value = *number;
}

void parse(std::string_view text, const Range& range, Index& value) {
    double number = 0;
    parse(text, range, number);
    const auto exact = parse_integer(text);
    if (!exact && number != std::floor(number)) throw UsageError("must be a whole number");
    if (!exact && std::abs(number) > 0x1p53) throw UsageError("is too large");
    value = exact ? *exact : static_cast<Index>(number);
}

void parse(std::string_view text, const Range& /*range*/, bool& value) {
    value = text == "true" || text == "yes";
    if (!value && text != "false" && text != "no") throw UsageError("must be true or false");
}

void parse(std::string_view text, const Range& /*range*/, std::string& value) {
    if (text.empty()) throw UsageError("must not be empty");
    value = text;
}

void parse(std::string_view text, const Range& /*range*/, Size& size) {
    std::map<std::string, double> units{{"", 1}, {"b", 1}};
    for (double bytes = 1; const std::string letter : {"k", "m", "g", "t"})
        units[letter] = units[letter + "b"] = units[letter + "ib"] = bytes *= 1024;
    size.bytes = text == "auto" ? 0 : with_unit(text, units);
    // A bare 4000 was more likely meant as Slurm's megabytes than as bytes.
    if (text != "auto" && !(size.bytes >= (parse_double(text) ? 0x1p20 : 1) && size.bytes < 1e18))
        throw UsageError("must be a size with its unit, such as 256M or 4G");
}

void parse(std::string_view text, const Range& /*range*/, Duration& duration) {
    duration.seconds =
        text.find(':') == std::string_view::npos
            ? with_unit(text,
                        {{"", 1}, {"s", 1}, {"m", 60}, {"min", 60}, {"h", 3600}, {"d", 86400}})
            : clock_time(text);
    if (!(duration.seconds > 0 && duration.seconds < 1e9))
        throw UsageError("must be a time above 0: seconds, or such as 30m, 2h or 1:30:00");
}

}  // namespace latent::cli
