#pragma once

#include <memory>
#include <string_view>

#include "formats/options.hpp"
#include "store/io/file.hpp"

namespace latent::formats {

/// In the text of a sheet, so that a row stays one line. No other text may hold it.
constexpr char line_break_in_cell = '\0';

/// A file's text, decoded. Copies share it. A large UTF-8 file is memory-mapped, as is a temporary
/// copy of other text beyond the memory budget, so that only the part in use is in memory.
class Text {
public:
    Text(const store::File& file, std::string_view encoding, const Strings& skip = {});
    /// From a temporary file of UTF-8, with a line for each of the `rows`.
    static Text of_sheet(const store::File& file, Index rows, const Strings& skip);

    /// Without a byte-order mark, and without the lines that are skipped at the end.
    std::string_view view() const { return view_; }
    std::string_view whole() const { return whole_; }
    /// Those that the user leaves out.
    std::span<const LineRange> skipped() const { return skipped_; }

    /// For a message: the option that leaves out these `lines`, and those skipped already.
    std::string skip_option(const std::vector<Index>& lines) const;

    /// The number of line ends: exact unless the file mixes their kinds.
    Index line_ends() const { return line_ends_; }

    /// Releases the mapped pages before `rest`. They are read again if needed.
    void release_before(std::string_view rest) const;

private:
    Text() = default;
    void set_view(Index size, const Strings& skip);

    std::string_view whole_;
    std::string_view view_;
    std::vector<LineRange> skipped_;
    Index line_ends_ = 0;
    std::shared_ptr<void> owner_;
    std::shared_ptr<const void> reservation_;
};

}  // namespace latent::formats
