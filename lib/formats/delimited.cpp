#include "formats/delimited.hpp"

#include <fcntl.h>

#include <array>
#include <charconv>
#include <cmath>

namespace latent::formats {
namespace {

void append_cell(std::string& out, const std::string& text) {
    out.append(needs_guard(text) ? "\"'" : "\"")
        .append(replace_all(text, "\"", "\"\""))
        .append("\"");
}

template <class Number>
void append_cell(std::string& out, Number value) {
    if (std::isnan(value)) {
        out += "NaN";
        return;
    }
    std::array<char, 32> digits{};
    out.append(digits.data(),
               std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr);
}

void append_name(std::string& out, const std::string& name) {
    const bool plain = name.find_first_of(",;|\"'# \t\r\n") == std::string::npos &&
                       !needs_guard(name) && !parse_double(name);
    plain ? void(out += name) : append_cell(out, name);
}

}  // namespace

bool needs_guard(std::string_view text) {
    text.remove_prefix(std::min(text.find_first_not_of('\''), text.size()));
    return text.size() > 1 && text.find_first_of("=+-@\t\r") == 0 && !parse_double(text);
}

void write_delimited(const store::Output& output, const std::vector<Table>& tables,
                     char separator) {
    output.write([&](const std::string& path) {
        const store::File file(path, O_WRONLY);
        std::string text;
        Index width = 0;
        for (const Table& table : tables) {
            for (const auto& name : table.schema.columns) {
                append_name(text, name);
                text += separator;
            }
            width += table.schema.width();
        }
        text.back() = '\n';

        const Index rows = tables.at(0).values->rows();
        for (Index first = 0; first < rows; first += block_rows(width)) {
            const Index count = std::min(block_rows(width), rows - first);
            std::vector<Array> blocks;
            blocks.reserve(tables.size());
            for (const Table& table : tables) blocks.push_back(table.values->block(first, count));
            for (Index i = 0; i < count; ++i) {
                for (const Array& block : blocks) {
                    block.visit([&](auto values) {
                        for (const auto& value : values.row(i)) {
                            append_cell(text, value);
                            text += separator;
                        }
                    });
                }
                text.back() = '\n';
            }
            output.writing([&] { file.write(text); });
            text.clear();
        }
    });
}

}  // namespace latent::formats
