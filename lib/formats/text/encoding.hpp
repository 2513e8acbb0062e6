#pragma once

#include <memory>
#include <string>

#include "base/index.hpp"

namespace latent::formats {

constexpr std::string_view encoding_advice =
    "if the file has another encoding, name it with latent-import --encoding, such as CP1252, or "
    "UTF-16 for a spreadsheet's \"Unicode text\"";

/// Turns text from one encoding into another, piece by piece. What is not text is an Error that
/// names its line. An encoding without a name is UTF-8.
class Recoder {
public:
    Recoder(std::string_view from, std::string_view to);

    /// Takes what it can from the front of `bytes`. Unless they are the `last`, it may leave the
    /// start of a character.
    std::string take(std::string_view& bytes, bool last);

    /// The line ends in all that it has given.
    Index lines() const { return lines_; }

private:
    std::string from_;
    std::string to_;
    std::shared_ptr<void> converter_;
    Index lines_ = 0;
};

inline std::string recode(std::string_view bytes, std::string_view from, std::string_view to) {
    return Recoder(from, to).take(bytes, true);
}

}  // namespace latent::formats
