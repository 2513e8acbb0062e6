#pragma once

#include "formats/read/excel/number_format.hpp"
#include "formats/read/excel/package.hpp"

/// Excel's .xlsx and .xlsm files: SpreadsheetML (ECMA-376, part 1), transitional or strict.
namespace latent::formats::excel {

bool is_workbook(const store::Input& input);

struct Sheet {
    std::string name;
    std::string part;
    bool hidden;
};

/// The place of a cell. Both count from 1.
struct Address {
    /// From C5 or the like.
    static Address parse(std::string_view reference);
    std::string describe() const;

    auto operator<=>(const Address&) const = default;

    Index row = 0;
    Index column = 0;
};

/// A cell that is not empty.
struct SheetCell {
    enum class Kind {
        number,   ///< in full precision, with a decimal point and any currency or percent sign
        text,     ///< also a date, a code, TRUE or #N/A
        formula,  ///< whose value was not saved
    };

    Address address;
    Kind kind;
    std::string_view text;
};

/// Of cells that are merged over several rows: the first, and the row in which they end.
using MergedCells = std::map<Address, Index>;

class Workbook {
public:
    explicit Workbook(const store::Input& input);

    /// The worksheets, without the charts.
    const std::vector<Sheet>& sheets() const { return sheets_; }
    /// By its name in any case; or null.
    const Sheet* find_sheet(std::string_view name) const;

    /// Calls `visit` on each cell until it returns false. The merged cells are known only then.
    MergedCells for_each_cell(const Sheet& sheet, Callback<bool(const SheetCell&)> visit) const;

    Index most_bytes() const { return package_.most_bytes(); }

private:
    struct StoredCell;

    void read_strings(const std::string& part);
    void read_styles(const std::string& part);
    /// The text of the result may lie in `cell`.
    SheetCell interpret(StoredCell& cell) const;

    Package package_;
    std::vector<Sheet> sheets_;
    Strings shared_strings_;
    std::map<Index, NumberFormat> formats_;  ///< by their ids
    std::vector<const NumberFormat*> styles_;
    bool date1904_ = false;
    bool uncalculated_ = false;  ///< the writer left the formulas for Excel to work out
};

}  // namespace latent::formats::excel
