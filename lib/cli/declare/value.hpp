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

void parse(std::string_view text, const Range& range, double& value);
/// Also takes 1e6.
void parse(std::string_view text, const Range& range, Index& value);
void parse(std::string_view text, const Range& range, bool& value);
void parse(std::string_view text, const Range& range, std::string& value);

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

/// Empty if the value is not set.
template <class T>
std::string show(const T& value) {
    if constexpr (Choice<T>) {
        return name_of(value);
    } else {
        return fmt::to_string(value);
    }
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
