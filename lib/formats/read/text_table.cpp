#include "formats/read/text_table.hpp"

#include <cmath>
#include <set>

#include "formats/infer/column_types.hpp"
#include "formats/infer/roles.hpp"
#include "formats/infer/separator.hpp"
#include "formats/infer/totals.hpp"
#include "store/io/spool.hpp"
#include "table/views.hpp"

namespace latent::formats {
namespace {

using Kind = Reading::Kind;

struct FirstRow {
    Index line = 0;
    bool has_numbers = true;
};

std::string describe_bad_cell(const Cell& cell, Kind kind, const TextTable& table, FirstRow first) {
    const TableLayout& layout = table.layout;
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
            table.text.skip_option({cell.line}), table.text.skip_option({layout.header[0].line}));
    if (kind == Kind::malformed)
        return "is not a number as the others are written; give all the same currency or percent "
               "sign or none, and no unit, or use latent-import --annotate";
    return "is not a number; if it stands for a missing value, give it to latent-import --missing, "
           "and if the column is text, use --annotate";
}

Strings column_names(const TableLayout& layout) {
    if (layout.header.empty()) return unnamed_columns(layout.width);
    Strings names;
    for (const Cell& cell : layout.header) names.push_back(cell.text());
    if (names[0].empty())  // the row names
        names[0] = std::ranges::count(layout.header, "name", &Cell::raw) == 0 ? "name" : "row";
    return names;
}

/// Sums and means, which a spreadsheet adds, are not observations.
void refuse_totals(const RawTable& raw, const TextTable& table, Progress& progress) {
    const TableLayout& layout = table.layout;
    std::vector<Index> features;
    for (Index j = 0; j < layout.width; ++j) {
        if (is_default_feature(raw.columns[j])) features.push_back(j);
    }
    if (features.empty()) return;
    const auto [rows, in_all_columns] = find_totals(*with_columns(raw.numbers, features));
    if (rows.empty()) return;
    std::vector<Index> numbers;
    Strings places;
    Index row = 0;
    layout.for_each_row(table.lines, [&, &rows = rows](const Line& line) {
        if (!std::ranges::binary_search(rows, row++)) return;
        numbers.push_back(line[0].line);
        const std::string place =
            table.transposed ? "a column" : fmt::format("line {}", line[0].line);
        places.push_back(fmt::format("{} ({})", place, in_quotes(line[0].text())));
    });
    const std::string advice =
        table.transposed ? "delete what is no observation"
                         : "leave out what is no row with " + table.text.skip_option(numbers);
    if (!in_all_columns)
        return progress.warn(
            fmt::format("{} holds the totals of most features; {}", places[0], advice));
    throw Error("{} {} the totals or means of others; {}, or use --keep-totals", listed(places),
                rows.size() > 1 ? "hold" : "holds", advice);
}

bool has_no_number(std::span<const double> row) {
    return std::ranges::all_of(row, [](double value) { return std::isnan(value); });
}

/// Last lines with blanks and no number are rows of missing values, if their text is like that
/// above.
void refuse_footnotes(const TextTable& table) {
    std::vector<std::set<unsigned>> classes(table.layout.width);
    std::vector<std::size_t> longest(table.layout.width);
    std::vector<Index> notes;
    const auto is_number = [&](const Cell& cell) {
        return table.style.read(cell.raw).is_meant_as_number();
    };
    table.layout.for_each_row(table.lines, [&](const Line& row) {
        const bool observed = std::ranges::any_of(row, is_number);
        bool unlike = false;
        for (std::size_t j = 0; j < row.size(); ++j) {
            const std::string_view text = row[j].raw;
            if (observed) classes[j].insert(character_classes(text));
            if (observed) longest[j] = std::max(longest[j], text.size());
            if (observed || classes[j].empty() || table.style.read(text).kind != Kind::text)
                continue;
            const bool phrase =
                text.size() > longest[j] + 1 && text.find(' ') != std::string_view::npos;
            unlike |= phrase || !classes[j].contains(character_classes(text));
        }
        if (observed) notes.clear();
        if (unlike && std::ranges::any_of(row, is_blank)) notes.push_back(row[0].line);
    });
    if (notes.empty()) return;
    throw Error(
        "line {} has no number; if it is a row, write NA in its empty cells, and if it is a "
        "footnote, leave it out with {}",
        notes[0], table.text.skip_option(notes));
}

RawTable read_cells(const TextTable& table, Progress& progress) {
    const Lines& lines = table.lines;
    const TableLayout& layout = table.layout;
    const NumberStyle& style = table.style;
    store::Spool values(Type::float64, lines.estimate(), layout.width);
    std::vector<ColumnSniffer> sniffers(layout.width);
    Index rows = 0;
    FirstRow first;
    bool ends_bare = false;
    const auto [blanks, comments] = layout.for_each_row(lines, [&](const Line& row) {
        const auto numbers = values.next<double>();
        for (Index j = 0; j < layout.width; ++j) {
            const Reading reading = sniffers[j].read(row[j].raw, style);
            numbers[j] = reading.value;
            sniffers[j].add(row[j], reading);
        }
        ends_bare = has_no_number(numbers);
        if (rows++ == 0) first = {row[0].line, !ends_bare};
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

    RawTable raw{{}, values.finish()};
    const Strings given = column_names(layout);
    const Strings names = distinct_names(given);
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
                        in_quotes(cell.text()), describe_bad_cell(cell, kind, table, first));
    }
    raw.schema.repeats = repeats_among(given, names);
    if (!table.keep_totals) refuse_totals(raw, table, progress);
    if (ends_bare && !table.transposed) refuse_footnotes(table);
    return raw;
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
        result.push_back(rows_of(annotation_values(cells[k], table.style, ids)));
    }
    return result;
}

/// Until a table is transposed, its first line is kept whether it is a header or not.
std::optional<Header> first_header(const Lines& lines, const ReadOptions& options) {
    if (!options.transpose) return options.text.header;
    return lines.leading_comment().empty() ? std::optional(Header::yes) : std::nullopt;
}

}  // namespace

TextTable::TextTable(const store::File& file, const ReadOptions& options, Progress& progress)
    : text(file, options.text.encoding, options.text.skip),
      lines(text, options.text.separator ? options.text.separator : sniff_separator(text)),
      style(sniff_number_style(lines, options.text.decimal, options.missing)),
      layout(infer_layout(lines, style, first_header(lines, options))),
      keep_totals(options.text.keep_totals),
      transposed(options.transpose),
      signature(layout_signature(file)) {
    if (layout.titles > 0)
        progress.note(fmt::format("skipping {} above the table", counted(layout.titles, "line")));
    if (!transposed) return;
    std::vector<Line> table;
    if (!layout.header.empty()) table.push_back(layout.header);
    layout.for_each_row(lines, [&](const Line& row) { table.push_back(row); });
    lines = lines.transposed(table);
    layout = infer_layout(lines, style, options.text.header);
}

RawTable TextTable::read(Progress& progress) const {
    RawTable raw = read_cells(*this, progress);
    style.save(raw.dialect);
    raw.dialect.values["layout_signature"] = signature;
    raw.annotations = [table = *this](const std::vector<Index>& columns) {
        return read_annotations(table, columns);
    };
    return raw;
}

std::string layout_signature(const store::File& file) {
    std::string line = file.peek(0, 256);
    line = line.substr(0, line.find_first_of("\r\n"));
    std::erase_if(line, [](char c) { return c == '-' || (c >= '0' && c <= '9'); });
    return Record{{{"line", line}}, {}}.checksum().substr(0, 4);
}

}  // namespace latent::formats
