#pragma once

#include "cli/runtime/context.hpp"
#include "report/comparison.hpp"

/// What the tools that write reports share: one input gives lines, and several give a table.
namespace latent::cli {

struct ReportOptions {
    bool wants_table() const { return table || inputs.size() > 1 || !group_by.empty(); }

    Strings inputs;
    Strings group_by;
    bool table = false;
    bool json = false;
};

/// Adds the inputs and those options.
Tool with_reports(Tool tool, ReportOptions& options);

struct InputReport {
    Report report;
    Strings history;                       ///< of the input
    std::map<Index, double> agreements{};  ///< see Run
};

void write_reports(const ReportOptions& options, const Context& context,
                   Callback<InputReport(const std::string& input)> make_report);

}  // namespace latent::cli
