#pragma once

#include <vector>

#include "store/output.hpp"
#include "table/table.hpp"

namespace latent::formats {

/// Writes `tables` side by side under a header line. Text is quoted, and numbers take the fewest
/// digits that read back exactly.
void write_delimited(const store::Output& output, const std::vector<Table>& tables, char separator);

/// Whether a spreadsheet would run `text` as a formula. Such text is written after an apostrophe,
/// which the text reader removes again.
bool needs_guard(std::string_view text);

}  // namespace latent::formats
