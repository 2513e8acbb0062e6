#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/index.hpp"

namespace latent {

using Strings = std::vector<std::string>;

std::string_view trim(std::string_view text);
std::string lowercase(std::string_view text);
std::string uppercase(std::string_view text);
Strings split(std::string_view text, char separator);
std::string join(std::span<const std::string> parts, std::string_view separator);
std::string replace_all(std::string_view text, std::string_view from, std::string_view to);

/// `text` without any single or double quotation marks that enclose it.
std::string_view unquoted(std::string_view text);

/// A name as one part of a path: a slash becomes %2F.
std::string escape_slashes(std::string_view name);

/// The position of `name` in `names`.
std::optional<Index> position(std::span<const std::string> names, std::string_view name);

/// The whole of `text` as a number, whatever the locale. "nan" and "inf" are numbers.
std::optional<double> parse_double(std::string_view text);
std::optional<std::int64_t> parse_integer(std::string_view text);

/// "1 row", "70,000 rows".
std::string counted(Index count, std::string_view noun);

/// "256M", "3.7G": in powers of 1024, as --memory takes it.
std::string describe_bytes(double bytes);

/// "a, b, c", or "a, b, c, ..., z" when there are too many for a message.
std::string listed(std::span<const std::string> names);

/// A user's text in quotation marks, shortened to fit in a message.
std::string in_quotes(std::string_view text);

/// `text` with control characters escaped, so that it stays on one line and is safe on a terminal.
std::string printable(std::string_view text);

}  // namespace latent
