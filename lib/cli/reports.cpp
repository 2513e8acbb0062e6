#include "cli/reports.hpp"

#include "cli/runtime/history.hpp"
#include "store/io/output_name.hpp"

namespace latent::cli {

Tool with_reports(Tool tool, ReportOptions& options) {
    return tool.inputs(options.inputs)
        .flag("table", options.table, "write a table even for one input")
        .option("group-by NAME,...", options.group_by,
                "average the inputs that share the values of these options or keys")
        .flag("json", options.json, "write JSON");
}

void write_reports(const ReportOptions& options, const Context& context,
                   Callback<InputReport(const std::string&)> make_report) {
    store::require_matching_extension(context.output.name(), options.json ? "json" : "txt");
    if (!options.wants_table()) {
        const Report report = make_report(options.inputs[0]).report;
        return context.output.write_text(options.json ? report.json() : report.lines());
    }
    std::vector<Run> runs;
    for (const auto& input : options.inputs) {
        const InputReport made = make_report(input);
        runs.push_back({input, settings_of(made.history), made.report, made.agreements});
    }
    const auto rows = options.group_by.empty()
                          ? compare(runs)
                          : compare_groups(runs, options.group_by, context.progress);
    context.output.write_text(options.json ? table_json(rows) : table_lines(rows));
}

}  // namespace latent::cli
