#include "formats/infer/dialect.hpp"

#include <map>

namespace latent::formats {
namespace {

// Sample sizes: enough for a clear majority, and few enough to take no time.
constexpr Index separator_lines = 100;
constexpr Index decimal_votes = 1000;
/// Between commas or in a sheet, a decimal comma is too rare to search a whole file for.
constexpr Index csv_decimal_cells = 20'000;

/// How well a separator splits the first lines.
struct SeparatorScore {
    /// Of the cells, those that are numbers or missing; none if most lines have a single cell.
    std::optional<double> numeric_share{};
    Index regular = 0;  ///< lines of the usual width
};

SeparatorScore score_separator(const Lines& candidate) {
    std::vector<Line> lines;
    try {
        lines = candidate.head(separator_lines);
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
            numbers +=
                !spaced && NumberStyle().read(cell.raw).kind != ParsedCell::Kind::text ? 1 : 0;
        }
    }
    return {numbers / static_cast<double>(regular * width), regular};
}

bool starts_with_name(const Lines& candidate, std::string_view column) {
    try {
        const auto head = candidate.head(1);
        return !head.empty() && std::ranges::count(head[0], column, &Cell::text) > 0;
    } catch (const Error&) {
        return false;  // its quotation marks do not fit
    }
}

/// Only text votes, and not in a column that also has numbers below its first cell: a 0,1 there was
/// no number to the spreadsheet, and may well be a list.
DecimalVotes votes_of_sheet(const Lines& sheet) {
    struct Column {
        DecimalVotes votes;
        Index cells = 0;
        bool has_numbers = false;
    };
    std::vector<Column> columns;
    Index cells = 0;
    sheet.scan([&](const Line& line) {
        columns.resize(std::max(columns.size(), line.size()));
        for (std::size_t j = 0; j < line.size(); ++j) {
            if (line[j].raw.empty()) continue;
            if (line[j].quoted) columns[j].votes.add(line[j].raw);
            if (columns[j].cells++ > 0 && !line[j].quoted) columns[j].has_numbers = true;
        }
        return (cells += std::ssize(line)) < csv_decimal_cells;
    });
    DecimalVotes all;
    for (const Column& column : columns) {
        if (column.has_numbers) continue;
        all.points += column.votes.points;
        all.commas += column.votes.commas;
    }
    return all;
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
        const auto share = score_separator({text, separator}).numeric_share;
        if (share > 0) return separator;
        if (share && !without_numbers) without_numbers = separator;
    }
    const auto [commas, by_commas] = score_separator({text, Separator::comma});
    const auto [spaces, by_spaces] = score_separator({text, Separator::space});
    if (commas > 0 && by_commas > by_spaces) return Separator::comma;  // 1,room 5
    if (spaces > 0 && spaces > commas) return Separator::space;
    return commas > 0 || (commas && !without_numbers) ? Separator::comma : without_numbers;
}

std::optional<Separator> sniff_separator(const Text& text, std::string_view column) {
    if (starts_with_name({text, std::nullopt}, column)) return {};
    for (const auto separator :
         {Separator::tab, Separator::comma, Separator::semicolon, Separator::bar}) {
        if (starts_with_name({text, separator}, column)) return separator;
    }
    const auto separator = sniff_separator(text);
    const bool words =
        separator == Separator::space && !starts_with_name({text, separator}, column);
    if (!words) return separator;
    return score_separator({text, Separator::comma}).numeric_share ? std::optional(Separator::comma)
                                                                   : std::nullopt;
}

NumberStyle sniff_number_style(const Lines& lines, std::optional<Decimal> decimal,
                               const MissingValues& missing) {
    if (decimal) return {*decimal, true, missing};
    if (lines.is_sheet()) return votes_of_sheet(lines).style({Decimal::point, false, missing});
    DecimalVotes votes;
    Index cells = 0;
    const bool rare = lines.separator() == Separator::comma;
    lines.scan([&](const Line& line) {
        for (const Cell& cell : line) votes.add(cell.raw);
        cells += std::ssize(line);
        return votes.points + votes.commas < decimal_votes && (cells < csv_decimal_cells || !rare);
    });
    // Semicolons suggest a decimal comma, and a column such as 1.1, 1.2 is too weak to refute it.
    const bool semicolons = lines.separator() == Separator::semicolon;
    NumberStyle style = votes.style({semicolons ? Decimal::comma : Decimal::point, false, missing});
    if (semicolons && style.decimal == Decimal::point) style.certain = false;
    return style;
}

}  // namespace latent::formats
