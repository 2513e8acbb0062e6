#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/callback.hpp"
#include "formats/options.hpp"
#include "formats/text/text.hpp"

namespace latent::formats {

/// Whether a spreadsheet would run `text` as a formula. Such text is written after an apostrophe,
/// which the text reader removes again.
bool looks_like_formula(std::string_view text);

/// `text` as a quoted cell of CSV: between quotation marks, with its own doubled.
std::string quoted_cell(std::string_view text);

struct Cell {
    std::string_view raw;  ///< without its padding and its quotation marks
    Index line;
    bool quoted;

    /// With doubled quotation marks and the apostrophe before a formula undone.
    std::string text() const;
};

inline bool is_blank(const Cell& cell) {
    return cell.raw.empty();
}

/// A bit each for capitals, small letters, digits, spaces and the rest. Ids of one column mostly
/// agree in these, and differ from a heading or a remark.
unsigned character_classes(std::string_view text);

using Line = std::vector<Cell>;

constexpr char character_of(Separator separator) {
    return "\t;|, "[static_cast<int>(separator)];
}

/// Text cut into lines of cells. A quoted cell may hold separators and line ends. Lines of white
/// space are left out.
class Lines {
public:
    /// Without a separator, each line is one cell. A row of `free_text` may start with "# ", so
    /// comments end at the first line of cells.
    Lines(Text text, std::optional<Separator> separator, bool free_text = false)
        : text_(std::move(text)), separator_(separator), free_text_(free_text) {}
    /// The given `columns` of a sheet, between tabs. Its lines leave out their last empty cells.
    Lines(Text text, IndexRange columns)
        : text_(std::move(text)), separator_(Separator::tab), sheet_columns_(columns) {}

    /// Calls `visit` on each line until it returns false. Gives the number of comments below the
    /// first line that have digits and separators, as a row has.
    Index scan(Callback<bool(const Line&)> visit) const;
    /// The first `count` lines, or fewer if they are very wide.
    std::vector<Line> head(Index count) const;

    /// The comment just above the first line of cells, cut into cells.
    Line leading_comment() const;

    /// The same cells with rows and columns exchanged, from `lines` of equal length.
    Lines transposed(const std::vector<Line>& lines) const;

    /// The number of lines, usually overestimated.
    Index estimate() const {
        return transposed_ ? std::ssize(*transposed_) : text_.line_ends() + 1;
    }

    /// The place in the text of the separator or line end that follows one of its cells.
    const char* end_of(const Cell& cell) const;

    bool is_transposed() const { return transposed_ != nullptr; }
    bool is_sheet() const { return sheet_columns_.has_value(); }
    const Text& text() const { return text_; }
    std::optional<Separator> separator() const { return separator_; }

private:
    Text text_;
    std::optional<Separator> separator_;
    bool free_text_ = false;
    std::optional<IndexRange> sheet_columns_;
    std::shared_ptr<const std::vector<Line>> transposed_;
};

}  // namespace latent::formats
