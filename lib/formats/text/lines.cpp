#include "formats/text/lines.hpp"

#include <array>
#include <cctype>
#include <cmath>
#include <tuple>

namespace latent::formats {
namespace {

class Tokenizer {
public:
    Tokenizer(std::string_view text, std::optional<Separator> separator,
              std::span<const LineRange> skipped = {}, bool free_text = false)
        : rest_(text),
          skipped_(skipped),
          free_text_(free_text),
          spaces_(separator == Separator::space),
          separator_(separator ? character_of(*separator) : '\n') {}

    /// False at the end of the text.
    bool next(Line& cells) {
        cells.clear();
        while (!rest_.empty() && cells.empty()) {
            if (is_skipped())
                rest_.remove_prefix(std::min(rest_.find_first_of("\r\n"), rest_.size()));
            skip_padding();
            // "#1" or "#ff0000" may be a value.
            if ((rest_.starts_with("# ") || rest_.starts_with("##")) && !(free_text_ && started_)) {
                comment_ = rest_.substr(2, rest_.find_first_of("\r\n") - 2);
                rest_.remove_prefix(comment_.size() + 2);
                if (started_ && comment_.find(separator_) != std::string_view::npos &&
                    comment_.find_first_of("0123456789") != std::string_view::npos)
                    ++comments_like_rows_;
            }
            if (!at_line_end()) read_cells(cells);
            rest_.remove_prefix(rest_.starts_with("\r\n") ? 2
                                                          : std::min<std::size_t>(rest_.size(), 1));
            ++line_;
        }
        started_ = true;
        return !cells.empty();
    }

    std::string_view rest() const { return rest_; }
    std::string_view last_comment() const { return comment_; }
    Index comments_like_rows() const { return comments_like_rows_; }

    /// The first separator or line end in the rest, from `at` on.
    std::size_t cell_end(std::size_t at) const {
        while (at < rest_.size() && !ends_cell(rest_[at])) ++at;
        return at;
    }

private:
    bool is_skipped() const {
        return std::ranges::any_of(skipped_, [&](const LineRange& range) {
            return line_ >= range.first && line_ <= range.last;
        });
    }
    bool at_line_end() const { return rest_.empty() || rest_[0] == '\n' || rest_[0] == '\r'; }
    bool ends_cell(char c) const {
        return c == separator_ || c == '\n' || c == '\r' || (spaces_ && c == '\t');
    }

    void skip_padding() {
        while (!rest_.empty() && (rest_[0] == ' ' || (rest_[0] == '\t' && separator_ != '\t')))
            rest_.remove_prefix(1);
    }

    void read_cells(Line& cells) {
        while (true) {
            if (!spaces_ && separator_ != '\n') read_plain_cells(cells);
            skip_padding();
            cells.push_back(read_cell());
            if (spaces_) skip_padding();
            if (at_line_end()) return;
            if (!spaces_) rest_.remove_prefix(1);
        }
    }

    /// The fast path for most of a table: ASCII cells without quotation marks or white space, each
    /// with the separator after it.
    void read_plain_cells(Line& cells) {
        const char separator = separator_;
        const char* start = rest_.data();
        const char* at = start;
        for (bool plain = true; plain && at != rest_.data() + rest_.size();) {
            // Collected without a branch, which would be mispredicted once a cell.
            std::array<const char*, 256> ends;
            std::size_t count = 0;
            const char* stop = at + std::min(std::ssize(ends), rest_.data() + rest_.size() - at);
            for (; at != stop && (static_cast<signed char>(*at) > '"' || *at == separator); ++at) {
                ends[count] = at;
                count += *at == separator ? 1 : 0;
            }
            plain = at == stop;
            for (const char* end : std::span(ends).first(count)) {
                Cell& cell = cells.emplace_back();
                cell.raw = {start, end};
                cell.line = line_;
                start = end + 1;
            }
        }
        rest_.remove_prefix(start - rest_.data());
    }

    Cell read_cell() {
        const Index line = line_;
        const bool opens = rest_.starts_with('"');
        const std::size_t close = opens ? closing_quote() : 0;
        const std::size_t end = cell_end(close);
        const auto raw = trim(rest_.substr(0, end));
        rest_.remove_prefix(end);
        if (!opens) return {raw, line, false};
        const Index breaks = std::ranges::count(raw, '\n');
        line_ += breaks;
        if (raw.size() == close + 1) return {trim(raw.substr(1, close - 1)), line, true};
        if (breaks > 0) throw Error("line {}: a quotation mark is never closed", line);
        return {raw, line, false};  // such as "Ace" Jones
    }

    std::size_t closing_quote() const {
        for (auto at = rest_.find('"', 1); at != std::string_view::npos;
             at = rest_.find('"', at + 2)) {
            if (!rest_.substr(at).starts_with("\"\"")) return at;
        }
        throw Error("line {}: a quotation mark is never closed", line_);
    }

    std::string_view rest_;
    std::span<const LineRange> skipped_;
    std::string_view comment_;
    bool free_text_;
    bool spaces_;
    char separator_;
    Index line_ = 1;
    bool started_ = false;
    Index comments_like_rows_ = 0;
};

}  // namespace

bool looks_like_formula(std::string_view text) {
    text.remove_prefix(std::min(text.find_first_not_of("' \n"), text.size()));
    return text.size() > 1 && text.find_first_of("=+-@\t\r") == 0 &&
           !std::isfinite(parse_double(text).value_or(HUGE_VAL));
}

std::string quoted_cell(std::string_view text) {
    return '"' + replace_all(text, "\"", "\"\"") + '"';
}

std::string Cell::text() const {
    auto result = quoted ? replace_all(raw, "\"\"", "\"") : std::string(raw);
    if (quoted) std::ranges::replace(result, line_break_in_cell, '\n');
    return result.starts_with('\'') && looks_like_formula(result.substr(1)) ? result.substr(1)
                                                                            : result;
}

unsigned character_classes(std::string_view text) {
    unsigned classes = 0;
    for (const unsigned char c : text) {
        const std::array is{std::isupper(c) != 0, std::islower(c) != 0, std::isdigit(c) != 0,
                            c == ' '};
        classes |= 1U << (std::ranges::find(is, true) - is.begin());
    }
    return classes;
}

Index Lines::scan(Callback<bool(const Line&)> visit) const {
    if (transposed_) {
        std::ignore = std::ranges::all_of(*transposed_, visit);
        return 0;
    }
    Tokenizer tokenizer(text_.view(), separator_, text_.skipped(), free_text_);
    Line cells;
    constexpr std::size_t release_bytes = 8 << 20;
    for (auto left = tokenizer.rest().size(); tokenizer.next(cells);) {
        if (sheet_columns_) {
            cells.resize(sheet_columns_->end(), {"", cells[0].line, false});
            cells.erase(cells.begin(), cells.begin() + sheet_columns_->first);
        }
        if (!visit(cells)) break;
        if (left - tokenizer.rest().size() < release_bytes) continue;
        left = tokenizer.rest().size();
        text_.release_before(tokenizer.rest());
    }
    return tokenizer.comments_like_rows();
}

std::vector<Line> Lines::head(Index count) const {
    constexpr Index fewest_lines = 20;
    constexpr Index most_cells = 1 << 20;  // 32 MB
    std::vector<Line> lines;
    Index cells = 0;
    scan([&](const Line& line) {
        lines.push_back(line);
        cells += std::ssize(line);
        return std::ssize(lines) < (cells < most_cells ? count : std::min(count, fewest_lines));
    });
    return lines;
}

Line Lines::leading_comment() const {
    Tokenizer tokenizer(text_.view(), separator_, text_.skipped());
    Line cells;
    tokenizer.next(cells);
    const auto comment = tokenizer.last_comment();
    if (transposed_ || comment.find('"') != std::string_view::npos) return {};
    Tokenizer(comment, separator_).next(cells);
    return cells;
}

const char* Lines::end_of(const Cell& cell) const {
    const std::string_view text = text_.view();
    const std::size_t at = cell.raw.data() + cell.raw.size() - text.data();
    return text.data() +
           Tokenizer(text, separator_).cell_end(cell.quoted ? text.find('"', at) : at);
}

Lines Lines::transposed(const std::vector<Line>& lines) const {
    std::vector<Line> columns(lines.at(0).size());
    for (const Line& line : lines) {
        for (std::size_t j = 0; j < line.size(); ++j) columns.at(j).push_back(line[j]);
    }
    Lines result = *this;
    result.transposed_ = std::make_shared<const std::vector<Line>>(std::move(columns));
    return result;
}

}  // namespace latent::formats
