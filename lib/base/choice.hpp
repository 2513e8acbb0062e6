#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <type_traits>

#include "base/text.hpp"

namespace latent {

/// An enumeration whose values have names on the command line and in files. It opts in with a
/// function `Strings names(Enum)` that lists them in order.
template <class Enum>
concept Choice = std::is_enum_v<Enum> && requires(Enum value) {
    names(value);
};

template <Choice Enum>
std::string name_of(Enum value) {
    return names(value).at(static_cast<std::size_t>(value));
}

template <Choice Enum>
std::optional<Enum> parse_choice(std::string_view name) {
    if (const auto at = position(names(Enum{}), name)) return static_cast<Enum>(*at);
    return {};
}

}  // namespace latent
