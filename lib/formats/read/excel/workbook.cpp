#include "formats/read/excel/workbook.hpp"

#include <algorithm>
#include <charconv>
#include <limits>

#include "base/error.hpp"
#include "formats/text/encoding.hpp"

namespace latent::formats::excel {
namespace {

constexpr Index most_sheet_rows = 1 << 20;
constexpr Index most_sheet_columns = 1 << 14;

/// Takes _x000D_ or the like from the front of `text`.
std::optional<char16_t> take_escape(std::string_view& text) {
    std::uint16_t unit = 0;
    if (text.size() < 7 || !text.starts_with("_x") || text[6] != '_' ||
        std::from_chars(&text[2], &text[6], unit, 16).ptr != &text[6])
        return {};
    text.remove_prefix(7);
    return unit;
}

/// What XML cannot hold is escaped as units of UTF-16.
std::string unescaped(std::string_view text) {
    std::string result;
    while (!text.empty()) {
        std::string units;
        while (const auto unit = take_escape(text)) {
            if (*unit != 0) units += {static_cast<char>(*unit >> 8), static_cast<char>(*unit)};
        }
        try {
            if (!units.empty()) result += transcode(units, "UTF-16BE", "UTF-8");
        } catch (const Error&) {
            result += "\ufffd";  // half of a surrogate pair
        }
        const auto plain = text.substr(0, text.find("_x", 1));
        result += plain;
        text.remove_prefix(plain.size());
    }
    return result;
}

/// A string may come in runs, and with a guide to its pronunciation, which is no part of it.
bool ends_text_run(const Tag& tag) {
    return tag.ends("t") && tag.parent != "rPh";
}

/// Whether a number is certain to be written as NumberFormat would, which saves parsing it.
bool is_shortest(std::string_view number) {
    if (number.starts_with('-')) number.remove_prefix(1);
    if (number.size() > std::numeric_limits<double>::digits10) return false;
    const auto points = std::ranges::count(number, '.');
    const auto digits = std::ranges::count_if(number, [](char c) { return c >= '0' && c <= '9'; });
    if (digits == 0 || digits + points != std::ssize(number)) return false;
    return points == 0 ? number[0] != '0' || digits == 1 : points == 1 && number.back() > '0';
}

}  // namespace

bool is_workbook(const store::Input& input) {
    return is_zip(*input.file()) &&
           std::ranges::any_of(ZipArchive(input).members(), [](const std::string& member) {
               const std::string name = lowercase(replace_all(member, "\\", "/"));
               return name.starts_with("xl/workbook") && name.ends_with(".xml");
           });
}

Address Address::parse(std::string_view reference) {
    Address address;
    std::size_t at = 0;
    for (; at < 3 && at < reference.size() && reference[at] >= 'A' && reference[at] <= 'Z'; ++at)
        address.column = 26 * address.column + (reference[at] - 'A' + 1);
    address.row = parse_integer(reference.substr(at)).value_or(0);
    if (at == 0 || address.row < 1)
        throw Error("the Excel workbook is damaged: {} is not a cell", in_quotes(reference));
    return address;
}

std::string Address::describe() const {
    std::string letters;
    for (Index rest = column; rest > 0; rest = (rest - 1) / 26)
        letters.insert(letters.begin(), static_cast<char>('A' + (rest - 1) % 26));
    return letters + std::to_string(row);
}

/// The element <c>.
struct Workbook::StoredCell {
    Address address;
    std::string type;
    std::size_t style = 0;
    std::string value;
    std::optional<std::string> formula;
};

Workbook::Workbook(const store::Input& input) : package_(input) {
    std::string main_part;
    for (const auto& [id, related] : package_.relationships("")) {
        if (related.type == "officeDocument") main_part = related.part;
    }
    auto parts = package_.relationships(main_part);
    package_.parse(main_part, [&](const Tag& tag) {
        if (tag.starts("workbookPr")) date1904_ |= tag.has_flag("date1904");
        if (tag.starts("calcPr")) uncalculated_ = tag.has_flag("fullCalcOnLoad");
        if (!tag.starts("sheet")) return true;
        const auto related = parts.extract(std::string(tag["id"]));
        if (related && related.mapped().type == "worksheet") {
            sheets_.push_back({unescaped(tag["name"]), related.mapped().part,
                               tag["state"] == "hidden" || tag["state"] == "veryHidden"});
        }
        return true;
    });
    for (const auto& [id, related] : parts) {
        // R's openxlsx names this part also if it writes none.
        if (related.type == "sharedStrings" && package_.has(related.part))
            read_strings(related.part);
        if (related.type == "styles") read_styles(related.part);
    }
}

void Workbook::read_strings(const std::string& part) {
    std::string text;
    package_.parse(part, [&](const Tag& tag) {
        if (ends_text_run(tag)) text += unescaped(tag.text);
        if (tag.ends("si")) shared_strings_.push_back(std::exchange(text, {}));
        return true;
    });
}

void Workbook::read_styles(const std::string& part) {
    package_.parse(part, [&](const Tag& tag) {
        if (!tag.is_start()) return true;
        const Index id = parse_integer(tag["numFmtId"]).value_or(0);
        if (tag.parent == "numFmts") formats_[id] = {tag["formatCode"], date1904_};
        if (tag.parent == "cellXfs")
            styles_.push_back(
                &formats_.try_emplace(id, NumberFormat::built_in(id), date1904_).first->second);
        return true;
    });
}

const Sheet* Workbook::find_sheet(std::string_view name) const {
    const auto key = [](const Sheet& sheet) { return lowercase(trim(sheet.name)); };
    auto found = std::ranges::find(sheets_, name, &Sheet::name);
    if (found == sheets_.end()) found = std::ranges::find(sheets_, lowercase(name), key);
    return found == sheets_.end() ? nullptr : &*found;
}

SheetCell Workbook::interpret(StoredCell& cell) const {
    using enum SheetCell::Kind;
    static const NumberFormat general;
    const NumberFormat& format = cell.style < styles_.size() ? *styles_[cell.style] : general;
    const std::string_view type = cell.type;
    std::string& value = cell.value;
    const auto result = [&](SheetCell::Kind kind, std::string shown) {
        return SheetCell{cell.address, kind, value = std::move(shown)};
    };
    // XlsxWriter stores 0 for the value of every formula.
    if (cell.formula && (value.empty() ? type != "str" : uncalculated_ && value == "0"))
        return result(formula, '=' + *cell.formula);
    if (value.empty()) return {};
    if (type == "s") {
        const auto index = static_cast<std::size_t>(parse_integer(value).value_or(-1));
        if (index < shared_strings_.size()) return {cell.address, text, shared_strings_[index]};
        throw Error("the Excel workbook is damaged: it lacks the text of cell {}",
                    cell.address.describe());
    }
    if (type == "b") return result(text, value == "0" || value == "false" ? "FALSE" : "TRUE");
    if (type == "d") return result(text, format.show_iso(value));
    if (type.empty() || type == "n") {
        if (format.is_plain() && is_shortest(value)) return {cell.address, number, value};
        if (const auto parsed = parse_double(trim(value)))
            return result(format.is_text() ? text : number, format.show(*parsed));
    }
    return result(text, unescaped(value));
}

MergedCells Workbook::for_each_cell(const Sheet& sheet,
                                    Callback<bool(const SheetCell&)> visit) const {
    MergedCells merged;
    StoredCell cell;
    Address& at = cell.address;
    const auto move_to = [&](Address next) {
        if (next.row < std::max<Index>(at.row, 1))
            throw Error("the Excel workbook is damaged: its rows are out of order");
        if (next.row > most_sheet_rows || next.column > most_sheet_columns)
            throw Error("it reaches {}, and a sheet ends at XFD1048576", next.describe());
        at = next;
    };
    // A row or a cell without a reference follows the one before it.
    package_.parse(sheet.part, [&](const Tag& tag) {
        if (tag.starts("c")) {
            const std::string_view reference = tag["r"];
            move_to(reference.empty() ? Address{at.row, at.column + 1} : Address::parse(reference));
            cell.type = tag["t"];
            cell.style = parse_integer(tag["s"]).value_or(0);
            cell.value.clear();
            cell.formula.reset();
        } else if (tag.ends("v") || ends_text_run(tag)) {
            cell.value += tag.text;
        } else if (tag.ends("c")) {
            SheetCell found = interpret(cell);
            found.text = trim(found.text);
            return found.text.empty() || visit(found);
        } else if (tag.ends("f")) {
            cell.formula = tag.text;
        } else if (tag.starts("row") && tag.parent == "sheetData") {
            move_to({parse_integer(tag["r"]).value_or(at.row + 1), 0});
        } else if (tag.starts("mergeCell")) {
            const Strings corners = split(tag["ref"], ':');
            const Address first = Address::parse(corners[0]);
            if (const Index last = Address::parse(corners.back()).row; last > first.row)
                merged[first] = last;
        }
        return true;
    });
    return merged;
}

}  // namespace latent::formats::excel
