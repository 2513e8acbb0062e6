#include "formats/write/delimited.hpp"

#include <array>
#include <charconv>
#include <cmath>

#include "formats/write/output_format.hpp"

namespace latent::formats {
namespace {

void append_text(std::string& out, const std::string& text) {
    out += looks_like_formula(text) ? quoted_cell('\'' + text) : quoted_cell(text);
}

template <class Number>
void append_number(std::string& out, Number value) {
    if (std::isnan(value)) {
        out += "NaN";
        return;
    }
    // Readers parse to float64 and then round. For this one float32 that ends on its neighbour.
    if constexpr (std::is_same_v<Number, float>) {
        if (std::abs(value) == 7.038531e-26F) return append_number<double>(out, value);
    }
    std::array<char, 32> digits{};
    char* const end = digits.data() + digits.size();
    if constexpr (std::is_floating_point_v<Number>) {
        // Else 100000 would be 1e+05, and a reader would not take the column for whole numbers.
        constexpr double largest_whole = 1e15;
        if (value == std::floor(value) && std::abs(value) < largest_whole) {
            out.append(digits.data(),
                       std::to_chars(digits.data(), end, value, std::chars_format::fixed).ptr);
            return;
        }
    }
    out.append(digits.data(), std::to_chars(digits.data(), end, value).ptr);
}

/// Gives the number that ends `out`, from `start` on, a decimal comma.
void use_decimal_comma(std::string& out, std::size_t start, char separator) {
    const auto point = out.find('.', start);
    if (point == std::string::npos) return;
    out[point] = ',';
    if (separator == ',') out.insert(start, 1, '"') += '"';
}

void append_name(std::string& out, const std::string& name) {
    const bool plain = name.find_first_of(",;|\"'# \t\r\n") == std::string::npos &&
                       !looks_like_formula(name) && !parse_double(name);
    plain ? void(out += name) : append_text(out, name);
}

template <char Delimiter>
void write_delimited(const store::Output& output, const store::Document& /*document*/,
                     const Parts& parts) {
    output.write_bytes([&](store::Sink put) {
        CellWriter cells(parts, Delimiter);
        std::string text;
        cells.append_header(text);
        for (Index row = 0; row < parts.at(0).table.values->rows(); ++row) {
            cells.append_next_row(text += '\n');
            if (text.size() < 1 << 20) continue;
            put(text);
            text.clear();
        }
        put(text += '\n');
    });
}

}  // namespace

CellWriter::CellWriter(Parts parts, char separator, Decimal decimal)
    : parts_(std::move(parts)),
      separator_(separator),
      decimal_(decimal),
      step_(block_rows(std::ssize(columns_of(parts_)))) {}

void CellWriter::append_header(std::string& out) const {
    for (const auto& name : columns_of(parts_)) {
        append_name(out, name);
        out += separator_;
    }
    out.pop_back();
}

void CellWriter::append_next_row(std::string& out) {
    if (row_ % step_ == 0) {
        blocks_.clear();
        for (const auto& [path, table] : parts_)
            blocks_.push_back(
                table.values->block(row_, std::min(step_, table.values->rows() - row_)));
    }
    for (const Array& block : blocks_) {
        block.visit([&]<class T>(MatrixView<T> values) {
            for (const T& value : values.row(row_ % step_)) {
                if constexpr (std::is_arithmetic_v<T>) {
                    const std::size_t start = out.size();
                    append_number(out, value);
                    if (decimal_ == Decimal::comma) use_decimal_comma(out, start, separator_);
                } else {
                    append_text(out, value);
                }
                out += separator_;
            }
        });
    }
    out.pop_back();
    ++row_;
}

const OutputFormat csv_output{"csv", write_delimited<','>, Container::table, store::Content::text};
const OutputFormat tsv_output{"tsv", write_delimited<'\t'>, Container::table, store::Content::text};

}  // namespace latent::formats
