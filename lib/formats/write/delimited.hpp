#pragma once

#include <vector>

#include "formats/text/lines.hpp"
#include "formats/write/parts.hpp"

namespace latent::formats {

/// Formats parts side by side as lines of cells, without line ends. Text is quoted, and numbers
/// take the fewest digits that read back exactly.
class CellWriter {
public:
    CellWriter(Parts parts, char separator, Decimal decimal = Decimal::point);

    void append_header(std::string& out) const;
    void append_next_row(std::string& out);

private:
    Parts parts_;
    char separator_;
    Decimal decimal_;
    Index step_;
    Index row_ = 0;
    std::vector<Array> blocks_;
};

}  // namespace latent::formats
