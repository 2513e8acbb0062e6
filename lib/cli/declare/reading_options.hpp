#pragma once

#include "cli/declare/tool.hpp"
#include "formats/read/import.hpp"

/// The options that change how a file is read.
namespace latent::cli {

/// Those that say how a table is written, for latent-import and latent-export --into.
inline const Strings table_options{"separator", "decimal", "header",     "skip",
                                   "encoding",  "missing", "not-missing"};
Tool with_table_options(Tool tool, formats::ReadOptions& read);
void check_table_options(const formats::ReadOptions& read);

/// All of latent-import's. A tool that is given one of them points there.
Tool with_import_options(Tool tool, formats::ImportOptions& import);

}  // namespace latent::cli
