#pragma once

#include <string>
#include <variant>
#include <vector>

#include "base/estimate.hpp"
#include "base/text.hpp"

namespace latent {

/// Numbers with the rounded text that lines show. JSON has them in full, and null for NaN.
struct RoundedNumbers {
    std::vector<double> values;
    Strings shown;
};

/// A number that lines show in full too, such as the value of an option.
struct ExactNumber {
    double value;
};

/// Ordered keys and values, written as lines of text or as JSON. Only JSON has all digits.
struct Report {
    using Value = std::variant<Index, double, std::string, Strings, std::vector<double>, Estimate,
                               RoundedNumbers, ExactNumber>;

    void add(std::string key, Value value);
    void add_all(const Report& more);

    /// A copy in which an estimate is the numbers KEY, KEY_standard_error and KEY_row_error.
    Report with_errors_apart() const;
    /// A copy in which each error over rows is an entry, KEY_row_error, after its estimate.
    Report with_row_errors_apart() const;

    /// key<TAB>value lines. The items of a list are joined with commas, and an estimate adds its
    /// error as a third field. Its error over rows has a line of its own.
    std::string lines() const;
    /// With the errors apart.
    std::string json() const;

    std::vector<std::pair<std::string, Value>> entries;
};

/// The power of ten of the first digit.
int decade_of(double value);

/// With four significant digits, or as many more as show hundredths, and hundredths of `scale`.
std::string rounded(double value, double scale = 1);

/// Text as a cell of a table: on one line, with the guard against formulas, and quoted if needed.
std::string text_cell(const std::string& text, char separator);

/// A header, and a row for each report. A key that a report lacks is left empty.
std::string table_lines(std::span<const Report> rows, char separator = '\t');
/// An array with an object for each.
std::string table_json(std::span<const Report> rows);

}  // namespace latent
