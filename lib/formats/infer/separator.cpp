#include "formats/infer/separator.hpp"

#include <map>

#include "formats/infer/numbers.hpp"

namespace latent::formats {
namespace {

/// How well a separator cuts the first lines.
struct Cut {
    /// Of the cells, those that are numbers or missing; none unless most lines have two cells or
    /// more.
    std::optional<double> numeric_share{};
    Index regular = 0;  ///< lines of the usual width
};

Cut try_cut(const Lines& candidate) {
    std::vector<Line> lines;
    try {
        lines = candidate.head(100);
    } catch (const Error&) {
        return {0};  // its quotation marks do not fit; reading will say so if no other does better
    }
    const Index width = modal_width(lines);
    if (width < 2) return {};
    Index regular = 0;
    double numbers = 0;
    for (const Line& line : lines) {
        if (std::ssize(line) != width) continue;
        ++regular;
        for (const Cell& cell : line) {
            const bool spaced = Amount(cell.raw).number.find(' ') != std::string::npos;
            numbers += !spaced && NumberStyle().read(cell.raw).kind != Reading::Kind::text ? 1 : 0;
        }
    }
    return {numbers / static_cast<double>(regular * width), regular};
}

}  // namespace

Index modal_width(const std::vector<Line>& lines) {
    std::map<Index, Index> counts;
    Index usual = 0;
    for (const Line& line : lines) {
        if (++counts[std::ssize(line)] >= counts[usual]) usual = std::ssize(line);
    }
    return usual;
}

std::optional<Separator> sniff_separator(const Text& text) {
    // The first three are rare inside cells. Commas and spaces are not, so they must compete.
    std::optional<Separator> without_numbers;
    for (const auto separator : {Separator::tab, Separator::semicolon, Separator::bar}) {
        const auto share = try_cut({text, separator}).numeric_share;
        if (share > 0) return separator;
        if (share && !without_numbers) without_numbers = separator;
    }
    const auto [commas, by_commas] = try_cut({text, Separator::comma});
    const auto [spaces, by_spaces] = try_cut({text, Separator::space});
    if (commas > 0 && by_commas > by_spaces) return Separator::comma;  // 1,room 5
    if (spaces > 0 && spaces > commas) return Separator::space;
    return commas > 0 || (commas && !without_numbers) ? Separator::comma : without_numbers;
}

}  // namespace latent::formats
