#include <cmath>

#include "formats/delimited.hpp"
#include "formats/into.hpp"
#include "formats/text/frame.hpp"
#include "formats/text/separator.hpp"
#include "formats/text/table.hpp"
#include "table/selection.hpp"

namespace latent::formats {
namespace {

Text utf8_text(const store::File& file) {
    try {
        return {file, "UTF-8"};
    } catch (const Error& error) {
        if (!std::string_view(error.what()).starts_with("line ")) throw;
        throw Error("it is neither an .h5ad file nor UTF-8 text; iconv converts other text");
    }
}

/// The columns as latent-import reads them.
Original text_columns(const std::string& name, const Sheet& sheet, const Annotations& ours) {
    Original original{name, sheet.numbers->rows()};
    std::vector<Index> as_annotations;
    for (Index j = 0; j < std::ssize(sheet.columns); ++j) {
        const Sheet::Column& column = sheet.columns[j];
        original.columns.push_back({column.name, with_columns(sheet.numbers, {j})});
        if (ours.find(column.name) || !column.fault.empty()) as_annotations.push_back(j);
    }
    for (Index k = 0; const Rows& values : sheet.annotations(as_annotations))
        original.columns[as_annotations[k++]].values = values;
    return original;
}

struct Filling {
    Index row;
    Index column;
    double value;
};

/// What `data` has where the sheet has no number, in the order of the text. Nothing if the two
/// differ elsewhere in the columns that they share, as a reconstruction does.
std::vector<Filling> find_fillings(const Sheet& sheet, const Table& data) {
    std::vector<std::pair<Index, Index>> shared;
    for (Index j = 0; j < std::ssize(sheet.columns); ++j) {
        if (const auto at = position(data.schema.columns, sheet.columns[j].name))
            shared.emplace_back(j, *at);
    }
    std::vector<Filling> fillings;
    const Index step = block_rows(std::max(sheet.numbers->columns(), data.schema.width()));
    for (Index first = 0; first < sheet.numbers->rows(); first += step) {
        const Index count = std::min(step, sheet.numbers->rows() - first);
        const Matrix<double> theirs = sheet.numbers->block(first, count).to_matrix();
        const Matrix<double> ours = data.values->block(first, count).to_matrix();
        for (Index i = 0; i < count; ++i) {
            for (const auto& [column, own] : shared) {
                const double value = ours(i, own);
                if (std::isnan(theirs(i, column)) && !std::isnan(value))
                    fillings.push_back({first + i, column, value});
                if (std::abs(value - theirs(i, column)) > 1e-6 * std::abs(value)) return {};
            }
        }
    }
    return fillings;
}

/// A number in the place of `cell`.
std::string spelled(double value, const Cell& cell, char separator, Decimal decimal) {
    const std::string digits =
        replace_all(fmt::format("{}", value), ".", decimal == Decimal::comma ? "," : ".");
    return cell.quoted || digits.find(separator) == std::string::npos ? digits : '"' + digits + '"';
}

/// Copies a text, and lets more be put in on the way.
class Splicer {
public:
    Splicer(store::Sink put, std::string_view text) : put_(put), text_(text) {}

    /// Copies up to `place`. What is appended to the result comes there.
    std::string& at(std::size_t place) {
        if (pending_.size() > 1 << 20) flush();
        pending_ += text_.substr(done_, place - done_);
        done_ = place;
        return pending_;
    }

    /// Copies up to `part` of the text, and puts `other` in its place.
    void replace(std::string_view part, const std::string& other) {
        at(part.data() - text_.data()) += other;
        done_ += part.size();
    }

    void flush() {
        put_(pending_);
        pending_.clear();
    }

private:
    store::Sink put_;
    std::string_view text_;
    std::size_t done_ = 0;
    std::string pending_;
};

}  // namespace

void add_to_text(const store::Output& output, const store::Input& original,
                 const store::Document& document, const Parts& parts, Progress& progress) {
    const std::string name = original.location().describe();
    const Text text = within(name, [&] { return utf8_text(*original.file()); });
    Progress silent;
    const Sheet sheet =
        within(name, [&] { return read_text_table(*original.file(), {}, false, silent); });
    const Original theirs = within(name, [&] { return text_columns(name, sheet, document.rows); });
    Parts added = parts_to_add(theirs, document, parts, progress);
    std::set<std::string> taken;
    for (const Annotation& column : theirs.columns) taken.insert(column.name);
    for (auto& [path, table] : added)
        table.schema.columns = claim_names(table.schema.columns, taken);
    progress.note("adding " + listed(columns_of(added)));
    const auto fillings =
        document.data ? find_fillings(sheet, *document.data) : std::vector<Filling>();
    if (fillings.empty()) {
        note_unused_data(document, parts, progress);
    } else {
        progress.note("filling " + counted(std::ssize(fillings), "gap"));
    }

    const Lines lines(text, find_separator(text));
    const NumberStyle style = find_number_style(lines, {});
    const Frame frame = find_frame(lines, style, {});
    const char separator = character_of(lines.separator().value_or(
        style.decimal == Decimal::comma ? Separator::semicolon : Separator::comma));
    CellWriter cells(added, separator, style.decimal);
    output.write_bytes([&](store::Sink put) {
        Splicer copy(put, text.view());
        const Index byte_order_mark = original.file()->size() - std::ssize(text.view());
        copy.at(0) += original.file()->peek(0, byte_order_mark);
        if (const Line& header = frame.header; !header.empty()) {
            const int left_out = header.back().raw.data() ? 0 : 1;
            const std::size_t end = lines.end_of(header[frame.width - 1 - left_out]);
            cells.append_header(copy.at(end).append(1 + left_out, separator));
        }
        auto filling = fillings.begin();
        Index number = 0;
        frame.for_each_row(lines, [&](const Line& row) {
            for (; filling != fillings.end() && filling->row == number; ++filling) {
                const Cell& cell = row[filling->column];
                copy.replace(cell.raw, spelled(filling->value, cell, separator, style.decimal));
            }
            ++number;
            cells.append_next_row(copy.at(lines.end_of(row.back())) += separator);
        });
        copy.at(text.view().size());
        copy.flush();
    });
}

}  // namespace latent::formats
