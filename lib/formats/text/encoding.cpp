#include "formats/text/encoding.hpp"

#include <iconv.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdint>
#include <memory>

#include "base/error.hpp"

namespace latent::formats {

std::string recode(std::string_view bytes, std::string_view from, std::string_view to) {
    iconv_t opened = iconv_open(std::string(to).c_str(), std::string(from).c_str());
    if (reinterpret_cast<std::intptr_t>(opened) == -1) {
        throw UsageError("the encoding {} is not known; iconv --list names those that are", from);
    }
    const std::unique_ptr<void, int (*)(iconv_t)> converter(opened, iconv_close);
    std::string result;
    result.reserve(bytes.size());
    auto* in = const_cast<char*>(bytes.data());
    for (std::size_t left = bytes.size(); left > 0;) {
        std::array<char, 1 << 16> piece;
        char* out = piece.data();
        std::size_t room = piece.size();
        const bool invalid = iconv(opened, &in, &left, &out, &room) == SIZE_MAX && errno != E2BIG;
        result.append(piece.data(), out);
        if (invalid) {
            throw Error(
                "line {} is not {} text; if the file has another encoding, give it to "
                "latent-import --encoding",
                std::ranges::count(result, '\n') + 1, from);
        }
    }
    return result;
}

}  // namespace latent::formats
