#include "formats/text/frame.hpp"

#include <cmath>

#include "formats/roles.hpp"
#include "formats/text/separator.hpp"

namespace latent::formats {
namespace {

bool is_blank(const Cell& cell) {
    return cell.raw.empty();
}

/// The first lines of a file, and which of their columns hold numbers.
class Opening {
public:
    Opening(const Lines& all, const NumberStyle& style)
        : lines(all.head(200)), width(usual_width(lines)), style_(style) {
        for (Index j = 0; j < width; ++j) {
            Index numbers = 0;
            Index others = 0;
            for (const Line& line : lines) {
                if (std::ssize(line) != width) continue;
                const Reading reading = style.read(line[j].raw);
                if (reading.is_meant_as_number()) ++numbers;
                // Text above the first number may be a title or the header.
                if (reading.kind == Reading::Kind::text && numbers > 0) ++others;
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
            const Reading reading = style_.read(line[j - missing].raw);
            ++asked;
            if (text ? reading.kind == Reading::Kind::text : reading.is_meant_as_number()) ++found;
        }
        return 2 * found > asked;
    }

    bool has_number(const Line& line) const {
        return std::ranges::any_of(
            line, [&](const Cell& cell) { return style_.read(cell.raw).is_meant_as_number(); });
    }

    /// Whether a first line with numbers in it is a header all the same: pandas' 0, 1, 2, ...,
    /// years, wavelengths, or numbers beside a telling name.
    bool numbers_are_names(Index at) const {
        const Line& line = lines[at];
        if (at + 1 == std::ssize(lines) || std::ssize(lines[at + 1]) != width) return false;
        const Line& next = lines[at + 1];
        for (Index j = 0; j < width; ++j) {
            const bool telling = is_label_name(line[j].raw) || is_identifier_name(line[j].raw);
            if (telling && line[j].raw != next[j].raw) return true;
        }
        const auto first = numbers_of(line);
        const auto second = numbers_of(next);
        const auto quoted_alone = [&](Index j) { return line[j].quoted && !next[j].quoted; };
        if (!first.empty() && std::ranges::all_of(numeric_, quoted_alone)) return true;
        if (first.size() < 2) return false;
        const auto is_year = [](double value) {
            return value == std::floor(value) && value >= 1800 && value <= 2200;
        };
        if (std::ranges::all_of(first, is_year) && std::ranges::is_sorted(first)) {
            return std::ranges::none_of(second, is_year);
        }
        const bool fractions =
            std::ranges::any_of(second, [](double value) { return value != std::floor(value); });
        const bool counts = line.back().raw == std::to_string(first.size() - 1) && first[0] == 0;
        return evenly_spaced(first) && !(second.size() > 2 && evenly_spaced(second)) &&
               (first.size() >= 8 || (counts && (fractions || is_blank(line[0]))));
    }

    const std::vector<Line> lines;
    const Index width;

private:
    std::vector<double> numbers_of(const Line& line) const {
        std::vector<double> values;
        for (const Index j : numeric_) {
            const Reading reading = style_.read(line[j].raw);
            if (reading.kind == Reading::Kind::number) values.push_back(reading.value);
        }
        return values;
    }

    static bool evenly_spaced(const std::vector<double>& values) {
        for (std::size_t i = 2; i < values.size(); ++i) {
            if (values[i] - values[i - 1] != values[1] - values[0]) return false;
        }
        return values.size() > 1 && values[1] > values[0];
    }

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

Frame find_frame(const Lines& lines, const NumberStyle& style, std::optional<Header> header) {
    const Opening opening(lines, style);
    const auto& head = opening.lines;
    const Index count = std::ssize(head);
    if (count == 0) throw Error("the file holds no rows");
    const Index width = opening.width;
    // word2vec and fastText start with the numbers of words and of columns.
    if (width > 2 && head[0].size() == 2 && parse_integer(head[0][0].raw) &&
        parse_integer(head[0][1].raw) == width - 1)
        return {width, {}, 1, 1};

    for (Index at = 0; header != Header::no && at < count && !opening.mostly(head[at], false);
         ++at) {
        if (!opening.mostly(head[at], true)) continue;
        if (std::ssize(head[at]) == width) return {width, head[at], at, at + 1};
        if (at + 1 < count && std::ssize(head[at + 1]) == width &&
            !opening.mostly(head[at + 1], true)) {
            return {width, completed(head[at], std::span(head).subspan(at + 1), style), at, at + 1};
        }
    }

    Index at = 0;
    const auto is_title = [&](const Line& line) {
        return std::ssize(line) != width &&
               (!opening.has_number(line) || line[0].raw.starts_with('#'));
    };
    while (is_title(head[at])) ++at;
    if (at > 0 && head[at - 1].size() > 1 && !head[at - 1][0].raw.starts_with('#'))
        --at;  // a header that does not fit
    if (std::ssize(head[at]) == width &&
        (header ? header == Header::yes : opening.numbers_are_names(at))) {
        return {width, head[at], at, at + 1};
    }
    const Line comment = lines.leading_comment();  // as numpy.savetxt writes a header
    const bool named =
        header != Header::no && std::ssize(comment) == width && !opening.has_number(comment);
    return {width, named ? comment : Line(), at, at};
}

Index Frame::for_each_row(const Lines& lines, Callback<void(const Line&)> visit) const {
    Index seen = 0;
    Index blanks = 0;
    Index blanks_above_rows = 0;
    Line trimmed;
    lines.scan([&](const Line& line) {
        const Index size = std::ssize(line);
        if (seen++ < first_row) return true;
        // In a table of one column, pandas writes a gap as "".
        if (std::ranges::all_of(line, is_blank) && !(width == 1 && line[0].quoted)) {
            ++blanks;
            return true;
        }
        blanks_above_rows = blanks;
        if (size == width) {
            visit(line);
        } else if (size > width && std::all_of(line.begin() + width, line.end(), is_blank)) {
            trimmed.assign(line.begin(), line.begin() + width);
            visit(trimmed);
        } else if (!line[0].raw.starts_with('#')) {
            throw Error("line {} has {} where the others have {}", line[0].line,
                        counted(size, "cell"), width);
        }
        return true;
    });
    return blanks_above_rows;
}

}  // namespace latent::formats
