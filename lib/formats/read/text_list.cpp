#include "formats/read/text_list.hpp"

#include <set>

#include "formats/infer/column_types.hpp"
#include "formats/infer/dialect.hpp"
#include "formats/infer/layout.hpp"
#include "formats/infer/roles.hpp"
#include "formats/read/excel/sheet.hpp"

namespace latent::formats {
namespace {

bool starts_with_heading(const Strings& cells, const std::string& name, std::optional<Index> rows) {
    const auto is_number = [](const std::string& cell) {
        return NumberStyle().read(cell).kind != ParsedCell::Kind::text;
    };
    const std::set rest(cells.begin() + 1, cells.end());
    if (rest.contains(cells[0]) || is_number(cells[0])) return false;
    if (cells[0] == name || is_label_name(cells[0]) || is_identifier_name(cells[0])) return true;
    if (rows && std::ssize(cells) != *rows + 1) return false;
    if (rest.empty()) return false;
    return std::ranges::all_of(rest, is_number) || (rows && 2 * std::ssize(rest) <= *rows);
}

Index choose_column(const Line& header, const std::string& asked, const std::string& name) {
    Strings names;
    for (const Cell& cell : header) names.push_back(cell.text());
    const Index width = std::ssize(names);
    if (const auto found = position(names, asked.empty() ? name : asked)) return *found;
    if (const Index number = parse_integer(asked).value_or(0); number >= 1 && number <= width)
        return number - 1;
    if (asked.empty()) {
        const auto label = std::ranges::find_if(names, is_label_name);
        if (name == "label" && label != names.end()) return label - names.begin();
        if (width == 1 || (width == 2 && (names[0].empty() || is_identifier_name(names[0]))))
            return width - 1;
    }
    throw Error("name one of its columns as FILE:COLUMN; the first line has {}", listed(names));
}

/// The lines of a list, and the column that the user names, if any.
using ListSource = std::pair<Lines, std::string>;

ListSource list_in_text(const store::Input& input, std::string_view encoding) {
    const Text text(*input.file(), encoding);
    const std::string& asked = input.location().array;
    auto separator = sniff_separator(text);
    if (separator == Separator::space && asked.empty())
        separator.reset();  // "group 1" is one value
    return {{text, separator}, asked};
}

/// FILE:SHEET, FILE:SHEET/COLUMN or FILE:COLUMN. No sheet has a slash in its name.
ListSource list_in_workbook(const store::Input& input) {
    const excel::Workbook workbook(input);
    std::string column = input.location().array;
    std::string sheet = column.substr(0, column.find('/'));
    if (workbook.find_sheet(sheet)) {
        column.erase(0, sheet.size() + 1);
    } else {
        sheet.clear();
    }
    Progress silent;
    return {excel::read_sheet(workbook, sheet, {}, silent), column};
}

}  // namespace

Rows read_text_list(const store::Input& input, const std::string& name, std::optional<Index> rows,
                    std::string_view encoding) {
    const auto [lines, asked] =
        excel::is_workbook(input) ? list_in_workbook(input) : list_in_text(input, encoding);
    const auto head = lines.head(1);
    if (head.empty()) throw Error("the file holds no values");

    const Index column = choose_column(head[0], asked, name);
    Strings cells;
    TableLayout{std::ssize(head[0])}.for_each_row(
        lines, [&](const Line& line) { cells.push_back(line[column].text()); });
    if (cells.empty()) throw Error("the file holds no values");
    const bool chosen_by_name = (head[0].size() > 1 || !asked.empty()) && !parse_integer(asked);
    if (chosen_by_name || starts_with_heading(cells, name, rows)) cells.erase(cells.begin());
    return rows_of(
        annotation_values(cells, sniff_number_style(lines, {}, {}), is_identifier_name(name)));
}

}  // namespace latent::formats
