#pragma once

#include "cli/declare/tool.hpp"
#include "formats/options.hpp"

/// The options that say how a table is written, for latent-import and latent-export --into.
namespace latent::cli {

inline const Strings table_options{"separator", "decimal", "header",     "skip",
                                   "encoding",  "missing", "not-missing"};

Tool with_table_options(Tool tool, formats::ReadOptions& read);

void check_table_options(const formats::ReadOptions& read);

}  // namespace latent::cli
