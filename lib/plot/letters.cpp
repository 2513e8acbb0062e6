#include "plot/letters.hpp"

#include <bit>

#include "base/text.hpp"

namespace latent::plot {
namespace {

bool is_character(char32_t code) {
    return code <= 0x10ffff && (code < 0xd800 || code > 0xdfff) &&
           (code < 0xfdd0 || code > 0xfdef) && (code & 0xfffe) != 0xfffe;
}

}  // namespace

std::u32string letters_of(std::string_view text) {
    const std::string bytes = printable(text);
    std::u32string letters;
    for (std::string_view rest = bytes; !rest.empty();) {
        const auto first = static_cast<unsigned char>(rest[0]);
        const int ones = std::countl_one(first);
        const auto whole = rest.substr(0, ones == 0 ? 1 : ones);
        char32_t code = first & (0x7fU >> ones);
        for (const char byte : whole.substr(1)) code = code << 6 | (byte & 0x3f);
        const bool sound = is_character(code) && spelled({&code, 1}) == whole;
        letters += sound ? code : U'\ufffd';
        rest.remove_prefix(sound ? whole.size() : 1);
    }
    return letters;
}

std::string spelled(std::u32string_view letters) {
    std::string text;
    for (const char32_t code : letters) {
        int more = 0;
        for (const char32_t least : {0x80, 0x800, 0x10000}) more += code >= least ? 1 : 0;
        text += static_cast<char>((more == 0 ? 0 : 0xff80U >> more) | code >> 6 * more);
        while (more-- > 0) text += static_cast<char>(0x80 | (code >> 6 * more & 0x3f));
    }
    return text;
}

}  // namespace latent::plot
