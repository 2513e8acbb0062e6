#include "formats/text/encoding.hpp"

#include <iconv.h>

#include <array>
#include <cerrno>
#include <cstdint>
#include <utility>

#include "base/error.hpp"

namespace latent::formats {
namespace {

bool is_ascii(std::string_view bytes) {
    std::uint8_t bits = 0;
    for (const char c : bytes) bits |= static_cast<std::uint8_t>(c);
    return bits < 0x80;
}

/// Several times as fast as std::count.
Index count_line_feeds(std::string_view text) {
    Index count = 0;
    for (auto at = text.find('\n'); at != std::string_view::npos; at = text.find('\n', at + 1))
        ++count;
    return count;
}

}  // namespace

Recoder::Recoder(std::string_view from, std::string_view to)
    : from_(from), both_utf8_(from == "UTF-8" && to == "UTF-8") {
    iconv_t opened = iconv_open(std::string(to).c_str(), from_.c_str());
    if (reinterpret_cast<std::intptr_t>(opened) == -1) {
        throw UsageError("the encoding {} is not known; iconv --list names those that are", from);
    }
    converter_ = {opened, iconv_close};
}

std::string Recoder::take(std::string_view& bytes, bool last) {
    if (both_utf8_ && is_ascii(bytes)) {
        lines_ += count_line_feeds(bytes);
        return std::string(std::exchange(bytes, {}));
    }
    std::string result;
    result.reserve(bytes.size());
    int trouble = E2BIG;
    while (trouble == E2BIG) {
        std::array<char, 1 << 16> piece;
        auto* in = const_cast<char*>(bytes.data());
        char* out = piece.data();
        std::size_t left = bytes.size();
        std::size_t room = piece.size();
        trouble = iconv(converter_.get(), &in, &left, &out, &room) == SIZE_MAX ? errno : 0;
        result.append(piece.data(), out);
        bytes.remove_prefix(bytes.size() - left);
    }
    lines_ += count_line_feeds(result);
    if (trouble == 0 || (trouble == EINVAL && !last)) return result;
    throw Error(
        "line {} is not {} text; if the file has another encoding, give it to latent-import "
        "--encoding",
        lines_ + 1, from_);
}

}  // namespace latent::formats
