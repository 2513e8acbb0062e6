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

Transcoder::Transcoder(std::string_view from, std::string_view to) : from_(from), to_(to) {
    iconv_t opened = iconv_open(to_.c_str(), from_.c_str());
    if (reinterpret_cast<std::intptr_t>(opened) == -1)
        throw UsageError("the encoding {} is not known; iconv --list names those that are", from);
    converter_ = {opened, iconv_close};
}

std::string Transcoder::convert(std::string_view& bytes, bool last) {
    if (from_ == to_ && to_ == "UTF-8" && is_ascii(bytes)) {
        lines_ += count_line_feeds(bytes);
        return std::string(std::exchange(bytes, {}));
    }
    std::string result;
    result.reserve(bytes.size());
    std::array<char, 1 << 16> piece;
    // Without input, iconv gives what it has held back in case an accent followed.
    const auto step = [&](char** in, std::size_t* left) {
        char* out = piece.data();
        std::size_t room = piece.size();
        const int error = iconv(converter_.get(), in, left, &out, &room) == SIZE_MAX ? errno : 0;
        result.append(piece.data(), out);
        return error;
    };
    auto* in = const_cast<char*>(bytes.data());
    std::size_t left = bytes.size();
    int error = E2BIG;
    while (error == E2BIG) error = step(&in, &left);
    bytes.remove_prefix(bytes.size() - left);
    if (error == 0 && last) error = step(nullptr, nullptr);
    lines_ += count_line_feeds(result);
    if (error == 0 || (error == EINVAL && !last)) return result;
    if (to_ != "UTF-8") throw Error("line {} would hold text that {} lacks", lines_ + 1, to_);
    throw Error("line {} is not {} text; {}", lines_ + 1, from_, encoding_advice);
}

bool is_utf8(std::string_view bytes) {
    thread_local Transcoder transcoder("UTF-8", "UTF-8");
    try {
        transcoder.convert(bytes, true);
        return true;
    } catch (const Error&) {
        return false;
    }
}

}  // namespace latent::formats
