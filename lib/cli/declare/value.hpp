#pragma once

#include <limits>
#include <optional>
#include <vector>

#include "base/choice.hpp"
#include "base/error.hpp"

/// Option values from text and back. Errors say what the value must be.
namespace latent::cli {

/// The numbers that an option allows.
struct Range {
    double least = -std::numeric_limits<double>::infinity();
    double most = std::numeric_limits<double>::infinity();
    bool excludes_least = false;
};

constexpr Range at_least(double least) {
    return {.least = least};
}
constexpr Range between(double least, double most) {
    return {least, most};
}
constexpr Range above(double least) {
    return {.least = least, .excludes_least = true};
}

/// 256M, 1.5G, 2GB: in powers of 1024, as Slurm has them. Zero if it is not given, or "auto".
struct Size {
    double bytes = 0;
};

/// 90, 90s, 30m, 2h, 1d; or as Slurm prints it: MM:SS, HH:MM:SS, D-HH:MM:SS. Zero if not given.
struct Duration {
    double seconds = 0;
};

void parse(std::string_view text, const Range& range, double& value);
/// Also takes 1e6.
void parse(std::string_view text, const Range& range, Index& value);
void parse(std::string_view text, const Range& range, bool& value);
void parse(std::string_view text, const Range& range, std::string& value);
void parse(std::string_view text, const Range& range, Size& size);
void parse(std::string_view text, const Range& range, Duration& duration);

template <Choice Enum>
void parse(std::string_view text, const Range& /*range*/, Enum& value) {
    const auto choice = parse_choice<Enum>(text);
    if (!choice) throw UsageError("must be one of {}", join(names(value), ", "));
    value = *choice;
}

/// A list with commas.
template <class T>
void parse(std::string_view text, const Range& range, std::vector<T>& values) {
    values.clear();
    for (const auto& part : split(text, ',')) parse(trim(part), range, values.emplace_back());
}

/// "auto" leaves the choice to the tool.
template <class T>
void parse(std::string_view text, const Range& range, std::optional<T>& value) {
    value.reset();
    if (text != "auto") parse(text, range, value.emplace());
}

/// Empty if the value is not set. One that keeps the `text` it was parsed from shows that.
template <class T>
std::string show(const T& value) {
    if constexpr (Choice<T>) {
        return name_of(value);
    } else if constexpr (requires { value.text; }) {
        return value.text;
    } else {
        return fmt::to_string(value);
    }
}

inline std::string show(const Size& size) {
    return size.bytes > 0 ? describe_bytes(size.bytes) : "";
}

inline std::string show(const Duration& duration) {
    return duration.seconds > 0 ? fmt::to_string(duration.seconds) : "";
}

template <class T>
std::string show(const std::vector<T>& values) {
    Strings parts;
    for (const T& value : values) parts.push_back(show(value));
    return join(parts, ",");
}

template <class T>
std::string show(const std::optional<T>& value) {
    return value ? show(*value) : "";
}

/// The words that a value can be, where they can be listed.
template <class T>
Strings choices([[maybe_unused]] const T& value) {
    if constexpr (Choice<T>) {
        return names(value);
    } else {
        return {};
    }
}

template <Choice Enum>
Strings choices(const std::optional<Enum>& /*value*/) {
    Strings words = names(Enum{});
    words.insert(words.begin(), "auto");
    return words;
}

}  // namespace latent::cli
