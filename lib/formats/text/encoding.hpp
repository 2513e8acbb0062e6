#pragma once

#include <memory>
#include <string>

#include "base/index.hpp"

namespace latent::formats {

/// Turns text from one encoding into another, piece by piece. What is not text is an Error that
/// names its line.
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
    bool both_utf8_;
    std::shared_ptr<void> converter_;
    Index lines_ = 0;
};

inline std::string recode(std::string_view bytes, std::string_view from, std::string_view to) {
    return Recoder(from, to).take(bytes, true);
}

}  // namespace latent::formats
