#pragma once

#include <bit>
#include <memory>
#include <string>

#include "base/index.hpp"

namespace latent::formats {

/// In this machine's byte order.
constexpr std::string_view utf32 =
    std::endian::native == std::endian::little ? "UTF-32LE" : "UTF-32BE";

constexpr std::string_view encoding_advice =
    "if the file has another encoding, name it with latent-import --encoding, such as CP1252, or "
    "UTF-16 for a spreadsheet's \"Unicode text\"";

/// Converts text between encodings, piece by piece. Invalid bytes are an Error that names the line.
class Transcoder {
public:
    Transcoder(std::string_view from, std::string_view to);

    /// Consumes what it can from the front of `bytes`. Unless they are the `last`, it may leave the
    /// start of a character.
    std::string convert(std::string_view& bytes, bool last);

    /// The line ends in its output so far.
    Index lines() const { return lines_; }

private:
    std::string from_;
    std::string to_;
    std::shared_ptr<void> converter_;
    Index lines_ = 0;
};

inline std::string transcode(std::string_view bytes, std::string_view from, std::string_view to) {
    return Transcoder(from, to).convert(bytes, true);
}

bool is_utf8(std::string_view bytes);

}  // namespace latent::formats
