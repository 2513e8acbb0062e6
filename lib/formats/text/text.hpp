#pragma once

#include <memory>
#include <string_view>

#include "store/file.hpp"

namespace latent::formats {

/// A file's text, decoded, without a byte-order mark. Copies share it. Large UTF-8 is read where it
/// lies, and other text that exceeds the memory budget from a temporary file; only the part in use
/// is then in memory.
class Text {
public:
    Text(const store::File& file, std::string_view encoding);

    std::string_view view() const { return view_; }

    /// The number of line ends: exact unless the file mixes their kinds.
    Index line_ends() const { return line_ends_; }

    /// Lets go of the memory of all before `rest`. It comes back if it is read again.
    void leave_behind(std::string_view rest) const;

private:
    std::string_view view_;
    Index line_ends_ = 0;
    std::shared_ptr<void> owner_;
    std::shared_ptr<const void> claim_;
};

}  // namespace latent::formats
