#pragma once

#include "base/progress.hpp"
#include "formats/read/excel/workbook.hpp"
#include "formats/text/lines.hpp"

namespace latent::formats::excel {

/// A sheet as the lines of a text table, which have the numbers of its rows. Without a `name`,
/// it is the only visible sheet with numbers; or else the only one with text, or the only hidden
/// one.
Lines read_sheet(const Workbook& workbook, const std::string& name, const TextOptions& options,
                 Progress& progress);

}  // namespace latent::formats::excel
