#include "cli/reports.hpp"

#include <map>

#include "store/io/output_name.hpp"

namespace latent::cli {
namespace {

struct Word {
    std::string text;
    bool quoted = false;
};

/// Undoes the quoting of Context::record_history(), and stops at its comment.
std::vector<Word> split_command(std::string_view line) {
    std::vector<Word> words(1);
    bool inside = false;
    for (std::size_t i = 0; i < line.size() && (inside || line[i] != '#'); ++i) {
        if (line[i] == '\'') {
            inside = !inside;
            words.back().quoted = true;
        } else if (!inside && line[i] == ' ') {
            words.emplace_back();
        } else {
            words.back().text +=
                !inside && line[i] == '\\' && i + 1 < line.size() ? line[++i] : line[i];
        }
    }
    std::erase_if(words, [](const Word& word) { return word.text.empty(); });
    return words;
}

/// A flag has the value "true", the values of a repeated option are joined, and the operands are
/// the option "input". The second use of a tool is TOOL-2.
std::vector<Setting> settings_of(const Strings& history) {
    std::vector<Setting> settings;
    std::map<std::string, int> uses;
    for (const auto& line : history) {
        const auto words = split_command(line);
        if (words.empty()) continue;
        const int use = ++uses[words[0].text];
        const auto tool = use == 1 ? words[0].text : fmt::format("{}-{}", words[0].text, use);
        const auto is_option = [&](std::size_t i) {
            return !words[i].quoted && words[i].text.starts_with("--");
        };
        std::map<std::string, Strings> values;
        for (std::size_t i = 1; i < words.size(); ++i) {
            if (words[i].text == "--") continue;
            if (!is_option(i)) {
                values["input"].push_back(words[i].text);
                continue;
            }
            Strings& list = values[words[i].text.substr(2)];
            list.push_back(i + 1 < words.size() && !is_option(i + 1) ? words[++i].text : "true");
        }
        for (const auto& [option, list] : values)
            settings.push_back({tool, option, join(list, ",")});
    }
    return settings;
}

}  // namespace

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
