#include "formats/infer/layout.hpp"

#include <set>

#include "formats/infer/dialect.hpp"

namespace latent::formats {
namespace {

/// Whether a line that does not fit the table is a comment. #104, or #A4 before a number, is an id.
bool is_comment(const Line& line, const Lines& lines) {
    const auto is_number = [](const Cell& cell) { return parse_double(cell.raw).has_value(); };
    return line[0].raw.starts_with('#') && line[0].raw.find_first_of("0123456789") != 1 &&
           (lines.separator() == Separator::space || std::ranges::none_of(line, is_number));
}

/// Tells a header from rows, by which columns hold numbers in the first lines of a file.
class HeaderSniffer {
public:
    static constexpr Index sample_lines = 200;  // reaches well past any titles

    HeaderSniffer(const Lines& all, const NumberStyle& style)
        : lines(all.head(sample_lines)), width(modal_width(lines)), style_(style) {
        for (Index j = 0; j < width; ++j) {
            Index numbers = 0;
            Index others = 0;
            for (const Line& line : lines) {
                if (std::ssize(line) != width) continue;
                const ParsedCell parsed = style.read(line[j].raw);
                if (parsed.is_meant_as_number()) ++numbers;
                // Text above the first number may be a title or the header.
                if (parsed.kind == ParsedCell::Kind::text && numbers > 0) ++others;
            }
            if (numbers > others) numeric_.push_back(j);
        }
    }

    /// Whether most of the numeric columns hold text, or most hold numbers, in a line. A line that
    /// is one cell short is aligned to the right.
    bool mostly(const Line& line, bool text) const {
        const Index missing = width - std::ssize(line);
        if (missing != 0 && !(text && missing == 1)) return false;
        if (numeric_.empty()) return text && missing == 0;
        Index asked = 0;
        Index found = 0;
        for (const Index j : numeric_) {
            if (j < missing || (text && j == 0 && is_blank(line[0]))) continue;
            const ParsedCell parsed = style_.read(line[j - missing].raw);
            ++asked;
            if (text ? parsed.kind == ParsedCell::Kind::text : parsed.is_meant_as_number()) ++found;
        }
        return 2 * found > asked;
    }

    bool has_number(const Line& line) const {
        return std::ranges::any_of(
            line, [&](const Cell& cell) { return style_.read(cell.raw).is_meant_as_number(); });
    }

    bool has_numeric_header(Index at) const {
        std::vector<Line> table;
        std::copy_if(lines.begin() + at, lines.end(), std::back_inserter(table),
                     [&](const Line& line) { return std::ssize(line) == width; });
        return is_numeric_header(table, numeric_, style_);
    }

    const std::vector<Line> lines;
    const Index width;

private:
    const NumberStyle& style_;
    std::vector<Index> numeric_;
};

/// A header that is one cell short leaves out a separator at the end, or, as R writes it, the name
/// of the row names.
Line completed(Line header, std::span<const Line> rows, const NumberStyle& style) {
    const Line& row = rows[0];
    const bool numbered = std::ranges::all_of(rows, [&](const Line& each) {
        return parse_integer(each[0].raw) == &each - rows.data() + 1;
    });
    const Cell blank{{}, header[0].line, false};
    if (is_blank(row.back())) {
        header.push_back(blank);
    } else if (row[0].quoted || numbered || !style.read(row[0].raw).is_meant_as_number()) {
        header.insert(header.begin(), blank);
    } else {
        throw Error(
            "the header on line {} has {}, but line {} has {}; if commas are decimal marks, use "
            "latent-import --separator",
            blank.line, counted(std::ssize(header), "name"), row[0].line,
            counted(std::ssize(row), "cell"));
    }
    return header;
}

}  // namespace

TableLayout infer_layout(const Lines& lines, const NumberStyle& style,
                         std::optional<Header> header) {
    const HeaderSniffer sniffer(lines, style);
    const auto& head = sniffer.lines;
    const Index count = std::ssize(head);
    if (count == 0) throw Error("the file holds no rows");
    const Index width = sniffer.width;
    // word2vec and fastText start with the numbers of words and of columns.
    if (width > 2 && head[0].size() == 2 && parse_integer(head[0][0].raw) &&
        parse_integer(head[0][1].raw) == width - 1)
        return {width, {}, 1, 1};

    for (Index at = 0; header != Header::no && at < count && !sniffer.mostly(head[at], false);
         ++at) {
        if (!sniffer.mostly(head[at], true)) continue;
        if (std::ssize(head[at]) == width) return {width, head[at], at, at + 1};
        if (at + 1 < count && std::ssize(head[at + 1]) == width &&
            !sniffer.mostly(head[at + 1], true)) {
            return {width, completed(head[at], std::span(head).subspan(at + 1), style), at, at + 1};
        }
    }

    Index at = 0;
    const auto is_title = [&](const Line& line) {
        return std::ssize(line) != width && (!sniffer.has_number(line) || is_comment(line, lines));
    };
    while (is_title(head[at])) ++at;
    if (at > 0 && head[at - 1].size() > 1 && !head[at - 1][0].raw.starts_with('#'))
        --at;                                      // a header that does not fit
    const Line comment = lines.leading_comment();  // as numpy.savetxt writes a header
    if (!header && std::ssize(comment) == width && !sniffer.has_number(comment))
        return {width, comment, at, at};
    if (std::ssize(head[at]) == width &&
        (header ? header == Header::yes : sniffer.has_numeric_header(at))) {
        return {width, head[at], at, at + 1};
    }
    return {width, {}, at, at};
}

TableLayout::SkippedLines TableLayout::for_each_row(const Lines& lines,
                                                    Callback<void(const Line&)> visit) const {
    Index seen = 0;
    Index blanks = 0;
    Index blanks_above_rows = 0;
    bool ids_have_hashes = false;
    Line trimmed;
    const Index comments = lines.scan([&](const Line& line) {
        const Index size = std::ssize(line);
        if (seen++ < first_row) return true;
        // In a table of one column, pandas writes a missing value as "".
        if (std::ranges::all_of(line, is_blank) && !(width == 1 && line[0].quoted)) {
            ++blanks;
            return true;
        }
        blanks_above_rows = blanks;
        if (size == width) {
            ids_have_hashes |= line[0].raw.starts_with('#');
            visit(line);
        } else if (size > width && std::all_of(line.begin() + width, line.end(), is_blank)) {
            trimmed.assign(line.begin(), line.begin() + width);
            visit(trimmed);
        } else if (ids_have_hashes || !is_comment(line, lines)) {
            throw Error(
                "line {} has {} where the others have {}; if it is no row, leave it out with {}",
                line[0].line, counted(size, "cell"), width,
                lines.text().skip_option({line[0].line}));
        }
        return true;
    });
    return {blanks_above_rows, comments};
}

void TableLayout::refuse_footnotes(const Lines& lines, const NumberStyle& style) const {
    std::vector<std::set<unsigned>> classes(width);
    std::vector<std::size_t> longest(width);
    std::vector<Index> notes;
    const auto is_number = [&](const Cell& cell) {
        return style.read(cell.raw).is_meant_as_number();
    };
    for_each_row(lines, [&](const Line& row) {
        const bool observed = std::ranges::any_of(row, is_number);
        bool unlike = false;
        for (std::size_t j = 0; j < row.size(); ++j) {
            const std::string_view text = row[j].raw;
            if (observed) classes[j].insert(character_classes(text));
            if (observed) longest[j] = std::max(longest[j], text.size());
            if (observed || classes[j].empty() || style.read(text).kind != ParsedCell::Kind::text)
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
        notes[0], lines.text().skip_option(notes));
}

}  // namespace latent::formats
