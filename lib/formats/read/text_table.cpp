#include "formats/read/text_table.hpp"

#include <cmath>

#include "formats/infer/column_types.hpp"
#include "formats/infer/dialect.hpp"
#include "formats/infer/totals.hpp"
#include "store/io/row_buffer.hpp"

namespace latent::formats {
namespace {

using Kind = ParsedCell::Kind;

struct FirstRow {
    Index line = 0;
    bool has_numbers = true;
};

std::string describe_bad_cell(const Cell& cell, Kind kind, const TextTable& table, FirstRow first) {
    const TableLayout& layout = table.layout;
    const Text& text = table.lines.text();
    if (kind == Kind::number) return "is infinite";
    if (kind == Kind::ambiguous)
        return "may have a decimal mark or a thousands separator; say which mark is decimal with "
               "latent-import --decimal";
    if (cell.line == first.line && layout.header.empty())
        return "is not a number; if that line is the header, use latent-import --header yes";
    if (cell.line == first.line && !first.has_numbers)
        return fmt::format(
            "is not a number; if that line has units or a second header, leave it out with {}, or "
            "the line above with {}",
            text.skip_option({cell.line}), text.skip_option({layout.header[0].line}));
    if (kind == Kind::malformed)
        return "is not a number as the others are written; give all the same currency or percent "
               "sign or none, and no unit, or use latent-import --annotate";
    return "is not a number; if it stands for a missing value, give it to latent-import --missing, "
           "and if the column is text, use --annotate, or name it in --categorical";
}

Strings column_names(const TableLayout& layout) {
    if (layout.header.empty()) return unnamed_columns(layout.width);
    Strings names;
    for (const Cell& cell : layout.header) names.push_back(cell.text());
    if (names[0].empty())  // the row names
        names[0] = std::ranges::count(layout.header, "name", &Cell::raw) == 0 ? "name" : "row";
    return names;
}

std::vector<Rows> read_annotations(const TextTable& table, const std::vector<Index>& columns) {
    std::vector<Strings> cells(columns.size());
    if (!columns.empty()) {
        table.layout.for_each_row(table.lines, [&](const Line& row) {
            for (std::size_t k = 0; k < columns.size(); ++k)
                cells[k].push_back(row[columns[k]].text());
        });
    }
    std::vector<Rows> result;
    result.reserve(cells.size());
    const Strings names = column_names(table.layout);
    for (std::size_t k = 0; k < columns.size(); ++k) {
        const bool ids = is_identifier_name(names[columns[k]]);
        result.push_back(rows_of(columns[k] == table.text_column
                                     ? Array::of(cells[k])
                                     : annotation_values(cells[k], table.style, ids)));
    }
    return result;
}

std::optional<Separator> separator_of(const Text& text, const ReadOptions& options) {
    if (options.text.separator) return options.text.separator;
    return options.text_column.empty() ? sniff_separator(text)
                                       : sniff_separator(text, options.text_column);
}

Lines lines_of(const store::File& file, const ReadOptions& options) {
    const Text text(file, options.text.encoding_or_utf8(), options.text.skip);
    return {text, separator_of(text, options), !options.text_column.empty()};
}

/// Free text cannot be told from a header, nor from a title. So the header is the line that names
/// the `column`, and there is none if that is V1 or the like.
TableLayout layout_with_free_text(const Lines& lines, const NumberStyle& style,
                                  const ReadOptions& options) {
    const auto head = lines.head(2);
    if (head.empty()) throw Error("the file holds no rows");
    const Index width = std::ssize(head[0]);
    const bool names_it = std::ranges::count(head[0], options.text_column, &Cell::text) > 0;
    const bool unnamed = !names_it && are_unnamed({&options.text_column, 1});
    if (options.text.header.value_or(unnamed ? Header::no : Header::yes) == Header::no)
        return {width};
    if (names_it && head.back().size() == head[0].size()) return {width, head[0], 0, 1};
    return infer_layout(lines, style, Header::yes);
}

/// Until a table is transposed, its first line is kept whether it is a header or not.
std::optional<Header> first_header(const Lines& lines, const ReadOptions& options) {
    if (!options.transpose) return options.text.header;
    return lines.leading_comment().empty() ? std::optional(Header::yes) : std::nullopt;
}

}  // namespace

TextTable::TextTable(const store::File& file, const ReadOptions& options, Progress& progress)
    : TextTable(lines_of(file, options), options, progress) {
    signature = layout_signature(file);
}

TextTable::TextTable(Lines cells, const ReadOptions& options, Progress& progress)
    : lines(std::move(cells)),
      style(sniff_number_style(lines, options.text.decimal, options.missing)),
      layout(options.text_column.empty() ? infer_layout(lines, style, first_header(lines, options))
                                         : layout_with_free_text(lines, style, options)),
      text_column(options.text_column.empty()
                      ? std::nullopt
                      : position(column_names(layout), options.text_column)),
      keep_totals(options.text.keep_totals || !options.text_column.empty()) {
    if (layout.titles > 0)
        progress.note(fmt::format("skipping {} above the table", counted(layout.titles, "line")));
    if (!options.transpose) return;
    std::vector<Line> table;
    if (!layout.header.empty()) table.push_back(layout.header);
    layout.for_each_row(lines, [&](const Line& row) { table.push_back(row); });
    lines = lines.transposed(table);
    layout = infer_layout(lines, style, options.text.header);
}

RawTable TextTable::read(Progress& progress) const {
    store::RowBuffer values(Type::float64, lines.estimate(), layout.width);
    std::vector<ColumnSniffer> sniffers(layout.width);
    Index rows = 0;
    FirstRow first;
    bool last_has_no_number = false;
    const auto [blanks, comments] = layout.for_each_row(lines, [&](const Line& row) {
        const auto numbers = values.next<double>();
        for (Index j = 0; j < layout.width; ++j) {
            const ParsedCell parsed = sniffers[j].read(row[j].raw, style);
            numbers[j] = parsed.value;
            sniffers[j].add(row[j], parsed);
        }
        last_has_no_number =
            std::ranges::all_of(numbers, [](double value) { return std::isnan(value); });
        if (rows++ == 0) first = {row[0].line, !last_has_no_number};
    });
    if (blanks > 0) {
        progress.warn(
            fmt::format("skipping {} of empty cells; to keep one as a row, write NA in it",
                        counted(blanks, "line")));
    }
    if (comments > 0) {
        progress.warn(fmt::format(
            "skipping {} that may be rows; to keep one, put its first cell in quotation marks",
            counted(comments, "comment")));
    }
    if (rows == 0) throw Error("the file holds a header but no rows");

    RawTable raw{{}, values.finish(), unique_columns(column_names(layout))};
    const Strings& names = raw.schema.columns;
    for (Index j = 0; j < layout.width; ++j) {
        const ColumnSniffer& sniffer = sniffers[j];
        const bool unnamed = layout.header.empty() || layout.header[j].raw.empty();
        raw.columns.push_back({.name = names[j],
                               .numeric = sniffer.is_numeric(),
                               .row_names = j == 0 && unnamed && !layout.header.empty(),
                               .consecutive = sniffer.consecutive && rows >= 3 && layout.width > 1,
                               .empty_unnamed = unnamed && sniffer.numbers + sniffer.texts == 0});
        if (sniffer.numbers > 0)
            raw.schema.signs[names[j]] = sniffer.sign.empty() ? no_sign : sniffer.sign;
        if (!sniffer.first_bad) continue;
        const auto& [cell, kind] = *sniffer.first_bad;
        raw.columns.back().parse_error =
            fmt::format("line {}, column {}: {} {}", cell.line,
                        layout.header.empty() ? std::to_string(j + 1) : in_quotes(names[j]),
                        in_quotes(cell.text()), describe_bad_cell(cell, kind, *this, first));
    }
    if (!keep_totals) refuse_totals(raw, layout, lines, progress);
    if (last_has_no_number && !lines.is_transposed() && !text_column)
        layout.refuse_footnotes(lines, style);
    style.save(raw.dialect);
    raw.dialect.values["layout_signature"] = signature;
    raw.annotations = std::bind_front(read_annotations, *this);
    return raw;
}

std::string layout_signature(const store::File& file) {
    std::string line = file.peek(0, 256);
    line = line.substr(0, line.find_first_of("\r\n"));
    std::erase_if(line, [](char c) { return c == '-' || (c >= '0' && c <= '9'); });
    return Record{{{"line", line}}, {}}.checksum().substr(0, 4);
}

}  // namespace latent::formats
