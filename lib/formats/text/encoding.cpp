#include "formats/text/encoding.hpp"

#include <iconv.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdint>

#include "base/error.hpp"

namespace latent::formats {

Recoder::Recoder(std::string_view from, std::string_view to) : from_(from) {
    iconv_t opened = iconv_open(std::string(to).c_str(), from_.c_str());
    if (reinterpret_cast<std::intptr_t>(opened) == -1) {
        throw UsageError("the encoding {} is not known; iconv --list names those that are", from);
    }
    converter_ = {opened, iconv_close};
}

std::string Recoder::take(std::string_view& bytes, bool last) {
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
    lines_ += std::ranges::count(result, '\n');
    if (trouble == 0 || (trouble == EINVAL && !last)) return result;
    throw Error(
        "line {} is not {} text; if the file has another encoding, give it to latent-import "
        "--encoding",
        lines_ + 1, from_);
}

}  // namespace latent::formats
