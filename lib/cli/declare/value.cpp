#include "cli/declare/value.hpp"

#include <cmath>

namespace latent::cli {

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

}  // namespace latent::cli
