#include "formats/text/words.hpp"

#include <algorithm>
#include <vector>

#include "base/error.hpp"
#include "base/text.hpp"
#include "formats/text/encoding.hpp"

namespace latent::formats {

void for_each_line(std::string_view text, char comment, Callback<void(Words)> visit) {
    const auto is_blank = [](char c) { return c == ' ' || c == '\t' || c == '\r'; };
    std::vector<std::string_view> words;
    for (Index number = 1; !text.empty(); ++number) {
        std::string_view line = text.substr(0, text.find('\n'));
        text.remove_prefix(std::min(line.size() + 1, text.size()));
        line = line.substr(0, line.find(comment));
        words.clear();
        for (const char* end = line.data(); end != line.data() + line.size();) {
            const char* start = std::find_if_not(end, line.data() + line.size(), is_blank);
            end = std::find_if(start, line.data() + line.size(), is_blank);
            if (start != end) words.emplace_back(start, end);
        }
        try {
            if (!words.empty()) visit(words);
        } catch (const Error& error) {
            throw Error("line {}: {}", number, error.what());
        }
    }
}

std::string leading_text(const store::File& file, std::string_view encoding) {
    std::string text = file.peek(0, 1 << 18);
    if (std::string_view bytes = text; encoding != "UTF-8")
        text = Transcoder(encoding, "UTF-8").convert(bytes, false);
    if (constexpr std::string_view mark = "\ufeff"; text.starts_with(mark))
        text.erase(0, mark.size());
    return text.erase(0, text.find_first_not_of(" \t\r\n"));
}

double number_in(std::string_view word) {
    if (const auto number = parse_double(word)) return *number;
    throw Error("{} is not a number", in_quotes(word));
}

}  // namespace latent::formats
