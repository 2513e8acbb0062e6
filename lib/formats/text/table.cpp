#include "formats/text/table.hpp"

#include <cmath>

#include "formats/text/frame.hpp"
#include "formats/text/separator.hpp"
#include "store/spool.hpp"

namespace latent::formats {
namespace {

/// What the cells of one column have been.
struct Tally {
    /// The first number settles which currency or percent sign all must have, if any.
    Reading read(std::string_view cell, const NumberStyle& style) {
        const Reading plain = style.read(cell);
        if (plain.kind != Reading::Kind::malformed && symbol.empty()) return plain;
        if (!plain.is_meant_as_number()) return plain;
        const Amount amount(cell);
        if (numbers == 0) symbol = amount.symbol;
        if (!symbol.empty() && amount.symbol == symbol) return style.read(amount);
        return {Reading::Kind::malformed, std::nan("")};
    }

    void add(const Cell& cell, const Reading& reading) {
        if (reading.is_meant_as_number()) ++numbers;
        if (reading.kind == Reading::Kind::text) ++texts;
        const bool good = reading.kind == Reading::Kind::gap || std::isfinite(reading.value);
        if (!good && !first_bad) first_bad = {cell, reading.kind};
        counts_up = counts_up && (numbers == 1 ? reading.value == std::floor(reading.value)
                                               : reading.value == last + 1);
        last = reading.value;
        if (!std::isnan(last)) sum += last;
    }

    std::string_view symbol;
    Index numbers = 0;
    Index texts = 0;
    std::optional<std::pair<Cell, Reading::Kind>> first_bad;
    bool counts_up = true;
    double last = 0;
    double sum = 0;
};

std::string_view complaint(Reading::Kind kind, bool may_be_header) {
    switch (kind) {
        case Reading::Kind::number:
            return "is infinite";
        case Reading::Kind::ambiguous:
            return "may have a decimal mark or a thousands separator; say which mark is decimal "
                   "with latent-import --decimal";
        case Reading::Kind::malformed:
            return "is not a number as the others are written; give all the same currency or "
                   "percent sign or none, and no unit, or use latent-import --annotate";
        default:
            return may_be_header ? "is not a number; if that line is the header, use latent-import "
                                   "--header yes"
                                 : "is not a number";
    }
}

Strings column_names(const Frame& frame) {
    if (frame.header.empty()) return unnamed_columns(frame.width);
    Strings names;
    for (const Cell& cell : frame.header) names.push_back(cell.text());
    if (names[0].empty())  // the row names
        names[0] = std::ranges::count(frame.header, "name", &Cell::raw) == 0 ? "name" : "row";
    return distinct_names(names);
}

bool says_total(const Cell& cell) {
    const auto word = lowercase(cell.raw.substr(0, 12));
    return word.starts_with("total") || word == "sum" || word == "grand total";
}

/// A spreadsheet's last line of sums is not an observation.
void refuse_totals(Index line, const std::vector<Tally>& tallies) {
    for (const Tally& tally : tallies) {
        const double above = tally.sum - tally.last;
        if (std::abs(above - tally.last) < 1e-3 * std::abs(above))
            throw Error("line {} holds the totals of the lines above it; delete it", line);
    }
}

Sheet read_cells(const Lines& lines, const Frame& frame, const NumberStyle& style,
                 Progress& progress) {
    store::Spool values(Type::float64, lines.estimate(), frame.width);
    std::vector<Tally> tallies(frame.width);
    Index rows = 0;
    Index first_line = 0;
    Index line_of_totals = 0;
    const Index blanks = frame.for_each_row(lines, [&](const Line& row) {
        const auto numbers = values.next<double>();
        line_of_totals = 0;
        for (Index j = 0; j < frame.width; ++j) {
            const Reading reading = tallies[j].read(row[j].raw, style);
            numbers[j] = reading.value;
            tallies[j].add(row[j], reading);
            if (reading.kind == Reading::Kind::text && says_total(row[j]))
                line_of_totals = row[0].line;
        }
        if (rows++ == 0) first_line = row[0].line;
    });
    if (blanks > 0) {
        progress.warn(
            fmt::format("passing over {} of empty cells; to keep one as a row, write NA in it",
                        counted(blanks, "line")));
    }
    if (rows == 0) throw Error("the file holds a header but no rows");
    if (rows > 2 && line_of_totals > 0) refuse_totals(line_of_totals, tallies);

    Sheet sheet{{}, values.finish()};
    const Schema schema{column_names(frame)};
    for (Index j = 0; j < frame.width; ++j) {
        const Tally& tally = tallies[j];
        const bool unnamed = frame.header.empty() || frame.header[j].raw.empty();
        sheet.columns.push_back({.name = schema.columns[j],
                                 .numeric = tally.numbers >= tally.texts,
                                 .row_names = j == 0 && unnamed && !frame.header.empty(),
                                 .counts_up = tally.counts_up && rows >= 3 && frame.width > 1,
                                 .filler = unnamed && tally.numbers + tally.texts == 0});
        if (!tally.first_bad) continue;
        const auto& [cell, kind] = *tally.first_bad;
        sheet.columns.back().fault =
            fmt::format("line {}, column {}: {} {}", cell.line,
                        frame.header.empty() ? std::to_string(j + 1) : in_quotes(schema.columns[j]),
                        in_quotes(cell.text()),
                        complaint(kind, frame.header.empty() && cell.line == first_line));
    }
    return sheet;
}

std::vector<Rows> read_annotations(const Lines& lines, const Frame& frame, const NumberStyle& style,
                                   const std::vector<Index>& columns) {
    std::vector<Strings> cells(columns.size());
    if (!columns.empty()) {
        frame.for_each_row(lines, [&](const Line& row) {
            for (std::size_t k = 0; k < columns.size(); ++k)
                cells[k].push_back(row[columns[k]].text());
        });
    }
    std::vector<Rows> result;
    result.reserve(cells.size());
    for (const auto& column : cells) result.push_back(rows_of(annotation_values(column, style)));
    return result;
}

}  // namespace

Sheet read_text_table(const store::File& file, const TextOptions& options, bool transpose,
                      Progress& progress) {
    const Text text(file, options.encoding);
    Lines lines(text, options.separator ? options.separator : find_separator(text));
    const NumberStyle style = find_number_style(lines, options);
    Frame frame = find_frame(lines, style, transpose ? std::nullopt : options.header);
    if (frame.titles > 0)
        progress.note(
            fmt::format("passing over {} above the table", counted(frame.titles, "line")));
    if (transpose) {
        std::vector<Line> table;
        if (!frame.header.empty()) table.push_back(frame.header);
        frame.for_each_row(lines, [&](const Line& row) { table.push_back(row); });
        lines = lines.transposed(table);
        frame = find_frame(lines, style, options.header);
    }
    Sheet sheet = read_cells(lines, frame, style, progress);
    sheet.annotations = [lines, frame, style](const std::vector<Index>& columns) {
        return read_annotations(lines, frame, style, columns);
    };
    return sheet;
}

}  // namespace latent::formats
