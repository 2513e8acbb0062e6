#include "formats/read/excel/sheet.hpp"

#include "formats/infer/dialect.hpp"

namespace latent::formats::excel {
namespace {

/// How likely a sheet is to hold the table, rather than notes on it.
enum class SheetRank { empty, hidden, text, numbers };

SheetRank rank_of(const Workbook& workbook, const Sheet& sheet) {
    constexpr Index sample_cells = 50'000;  // more than the widest header
    SheetRank rank = SheetRank::empty;
    Index cells = 0;
    workbook.for_each_cell(sheet, [&](const SheetCell& cell) {
        rank = parse_double(cell.text) || cell.kind == SheetCell::Kind::number ? SheetRank::numbers
                                                                               : SheetRank::text;
        return rank == SheetRank::text && ++cells < sample_cells;
    });
    return sheet.hidden ? std::min(rank, SheetRank::hidden) : rank;
}

const Sheet& named_sheet(const Workbook& workbook, const std::string& name) {
    if (const Sheet* sheet = workbook.find_sheet(name)) return *sheet;
    Strings names;
    for (const Sheet& sheet : workbook.sheets()) names.push_back(sheet.name);
    throw Error("there is no such sheet; there are {}", listed(names));
}

const Sheet& likeliest_sheet(const Workbook& workbook, Progress& progress) {
    std::map<SheetRank, std::vector<const Sheet*>> ranked;
    Strings names;
    for (const Sheet& sheet : workbook.sheets()) {
        const SheetRank rank = rank_of(workbook, sheet);
        if (rank == SheetRank::empty) continue;
        ranked[rank].push_back(&sheet);
        names.push_back(sheet.name);
    }
    if (ranked.empty()) throw Error("the workbook is empty");
    const auto& best = ranked.rbegin()->second;
    if (best.size() > 1)
        throw Error("it holds several sheets; name one as FILE:SHEET: {}", listed(names));
    std::erase(names, best[0]->name);
    if (!names.empty())
        progress.note(fmt::format("reading the sheet {}, and skipping {}; FILE:SHEET names another",
                                  in_quotes(best[0]->name), listed(names)));
    return *best[0];
}

/// Writes cells to a temporary file, as Text::of_sheet() takes them. Only text is quoted.
class SheetWriter {
public:
    SheetWriter(const Workbook& workbook, const Sheet& sheet, Decimal decimal,
                const MergedCells& known_merges)
        : most_bytes_(workbook.most_bytes()), decimal_(decimal), known_merges_(known_merges) {
        merges = workbook.for_each_cell(sheet, [&](const SheetCell& cell) {
            add(cell);
            return true;
        });
        if (last_.row == 0) throw Error("the sheet is empty");
        end_row();
        flush();
    }

    Lines lines(const Strings& skip) const {
        return {Text::of_sheet(*file_, last_.row, skip),
                IndexRange{first_.column - 1, last_.column - first_.column + 1}};
    }

    MergedCells merges;
    std::optional<Address> first_formula;  ///< without a value

private:
    void add(const SheetCell& cell) {
        const auto [row, column] = cell.address;
        if (last_.row == 0) first_ = cell.address;
        first_.column = std::min(first_.column, column);
        last_.column = std::max(last_.column, column);
        if ((row - first_.row + 1) * last_.column * Index{sizeof(double)} > most_bytes_) {
            throw Error(
                "the cells reach to {}, and nearly all are empty; delete those that lie "
                "outside the table",
                Address{row, last_.column}.describe());
        }
        if (row > last_.row) start_row(row);
        if (cell.kind == SheetCell::Kind::formula && !first_formula) first_formula = cell.address;

        std::string& text = place(column, cell.text.size());
        if (cell.kind == SheetCell::Kind::number) {
            text = cell.text;
            if (decimal_ == Decimal::comma) std::ranges::replace(text, '.', ',');
            return;
        }
        text = quoted_cell(replace_all(cell.text, "\r\n", "\n"));
        std::ranges::replace_if(
            text, [](char c) { return c == '\n' || c == '\r'; }, line_break_in_cell);
    }

    /// Where the current row keeps a cell of that size. Many cells can share one long string.
    std::string& place(Index column, std::size_t size) {
        bytes_ += static_cast<Index>(size);
        if (bytes_ > most_bytes_)
            throw Error(
                "the cells hold over {} of text, far more than the file; save the sheet as CSV",
                describe_bytes(static_cast<double>(most_bytes_)));
        row_width_ = std::max(row_width_, column);
        if (std::ssize(row_) < column) row_.resize(column);
        return row_[column - 1];
    }

    /// An empty row within the table is a line of empty cells, as it is in CSV.
    void start_row(Index row) {
        const bool within_table = last_.row > 0;
        if (within_table) end_row();
        while (++last_.row < row) pending_ += within_table ? "\t\n" : "\n";
    }

    void end_row() {
        fill_merged_cells();
        for (std::string& text : std::span(row_).first(std::exchange(row_width_, 0))) {
            (pending_ += text) += '\t';
            text.clear();
        }
        pending_.back() = '\n';
        if (pending_.size() > 1 << 18) flush();
    }

    /// A cell that is merged over several rows holds for each of them.
    void fill_merged_cells() {
        std::erase_if(from_above_,
                      [&](const auto& entry) { return entry.second.first < last_.row; });
        for (const auto& [column, merged] : from_above_)
            place(column, merged.second.size()) = merged.second;
        for (auto merge = known_merges_.lower_bound({last_.row, 1});
             merge != known_merges_.upper_bound({last_.row, row_width_}); ++merge)
            from_above_[merge->first.column] = {merge->second, row_[merge->first.column - 1]};
    }

    void flush() {
        store::within_scratch([&] { file_->write(pending_); });
        pending_.clear();
    }

    Index most_bytes_;
    Decimal decimal_;
    const MergedCells& known_merges_;
    std::map<Index, std::pair<Index, std::string>> from_above_;  ///< by column: last row and text
    Address first_;  ///< the corners of all cells so far
    Address last_;
    Strings row_;
    Index row_width_ = 0;
    Index bytes_ = 0;
    std::string pending_;
    std::shared_ptr<const store::File> file_ = store::scratch_file();
};

}  // namespace

Lines read_sheet(const Workbook& workbook, const std::string& name, const TextOptions& options,
                 Progress& progress) {
    const Sheet& sheet =
        name.empty() ? likeliest_sheet(workbook, progress) : named_sheet(workbook, name);
    const Decimal assumed = options.decimal.value_or(Decimal::point);
    const MergedCells none;
    const SheetWriter written(workbook, sheet, assumed, none);
    if (written.first_formula) {
        progress.warn(fmt::format(
            "formulas such as that in {} were saved without their values, and are read as text; "
            "open the workbook in Excel, and save it again",
            written.first_formula->describe()));
    }
    // Numbers get the decimal mark of those that are typed as text. That mark and the merged cells
    // are known only now, and either takes a second pass.
    Lines lines = written.lines(options.skip);
    const Decimal decimal = sniff_number_style(lines, options.decimal, {}).decimal;
    if (decimal == assumed && written.merges.empty()) return lines;
    return SheetWriter(workbook, sheet, decimal, written.merges).lines(options.skip);
}

}  // namespace latent::formats::excel
