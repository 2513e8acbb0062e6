#pragma once

#include "table/missing.hpp"

/// Parsing numbers with localised decimal marks, thousands separators and currency signs.
namespace latent {

enum class Decimal { point, comma };
inline Strings names(Decimal /*tag*/) {
    return {"point", "comma"};
}

/// The result of parsing one cell.
struct ParsedCell {
    enum class Kind {
        number,
        missing,
        text,
        ambiguous,  ///< 1,234 where nothing settles what the comma means
        malformed,  ///< meant as a number, such as $5, 12% or 3 kg
    };

    bool is_meant_as_number() const { return kind != Kind::missing && kind != Kind::text; }

    Kind kind;
    double value;
};

/// A cell such as -€5, ($5.00) or 17 % taken apart. `sign` is empty if it has no currency or
/// percent sign, and `number` is then the whole cell.
struct Amount {
    explicit Amount(std::string_view cell);

    std::string_view sign;
    std::string number;
};

/// The format of a file's numbers.
struct NumberStyle {
    /// A number with a currency or percent sign is malformed: only ColumnSniffer can check it.
    ParsedCell read(std::string_view cell) const;

    /// Only the mark, and whether it is certain.
    void save(Record& record) const;
    static NumberStyle load(const Record& record);

    Decimal decimal = Decimal::point;
    bool certain = false;  ///< so the other mark groups thousands
    MissingValues missing{};
    std::vector<double> missing_numbers = missing.numbers();
};

/// Counts the cells that make sense with only one decimal mark.
struct DecimalVotes {
    void add(std::string_view cell);
    /// The mark of the majority, which is certain if no cell needs the other.
    NumberStyle style(NumberStyle without_votes) const;

    Index points = 0;
    Index commas = 0;
};

/// Whether the cell is a whole number that stands for no quantity: a code with a leading zero, a
/// telephone number, a well such as 2E10, or more digits than float64 holds.
bool is_code(std::string_view cell);

/// `values` as numbers, if they are text in which each is one, such as 9.50 or $20; else unchanged.
Rows as_numbers(const Rows& values, const NumberStyle& of_file);

}  // namespace latent
