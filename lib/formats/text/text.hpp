#pragma once

#include <memory>
#include <string_view>

#include "store/file.hpp"

namespace latent::formats {

/// A file's text, decoded, without a byte-order mark. Copies share it. If it is too large for the
/// memory budget it lies in a temporary file, of which the part in use is in memory.
class Text {
public:
    Text(const store::File& file, std::string_view encoding);

    std::string_view view() const { return view_; }

    /// Lets go of the memory of all before `rest`. It comes back if it is read again.
    void leave_behind(std::string_view rest) const;

private:
    std::string_view view_;
    std::shared_ptr<void> owner_;
    std::shared_ptr<const void> claim_;
};

}  // namespace latent::formats
