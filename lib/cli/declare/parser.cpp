// Boost tokenises the command line. Values are converted in value.hpp, since Boost's own conversion
// takes -1 as an unsigned number and "nan" as a rate.
#include "cli/declare/parser.hpp"

#include <boost/program_options/options_description.hpp>
#include <boost/program_options/parsers.hpp>

#include "cli/declare/reading_options.hpp"
#include "formats/text/text.hpp"
#include "store/io/input.hpp"

namespace latent::cli {
namespace {

namespace po = boost::program_options;

const Option* find_option(const Tool& tool, std::string_view name) {
    const auto found = std::ranges::find_if(tool.options, [&](const Option& option) {
        return option.name == name || (name.size() == 1 && name[0] == option.letter);
    });
    return found == tool.options.end() ? nullptr : &*found;
}

bool is_import_option(std::string_view word) {
    formats::ImportOptions unused;
    const Tool import = with_import_options(Tool("", ""), unused);
    return word.starts_with("--") && find_option(import, word.substr(2, word.find('=') - 2));
}

std::vector<po::option> tokenise(const Tool& tool, const Strings& words) {
    po::options_description described;
    for (const Option& option : tool.options) {
        const auto spelling = option.letter != 0 ? option.name + ',' + option.letter : option.name;
        described.add_options()(spelling.c_str(),
                                new po::untyped_value(option.kind == Option::Kind::flag));
    }
    try {
        return po::command_line_parser(words)
            .options(described)
            .style(po::command_line_style::unix_style ^ po::command_line_style::allow_guessing)
            .run()
            .options;
    } catch (const po::error& error) {
        const auto* unknown = dynamic_cast<const po::unknown_option*>(&error);
        if (unknown && tool.operands.takes_files() &&
            is_import_option(unknown->get_option_name())) {
            throw UsageError(
                "{0} is an option of latent-import; use latent-import {0} ... INPUT | {1} ...",
                unknown->get_option_name(), tool.name);
        }
        throw UsageError("{}; see {} --help", error.what(), tool.name);
    }
}

/// Lines of "name = value". Boost's reader would cut a value at # and keep its quotation marks.
std::vector<CommandLine::Setting> read_configuration(const Tool& tool, const std::string& path) {
    const auto text = within(
        path, [&] { return formats::Text(*store::Input(store::Location(path)).file(), "UTF-8"); });
    std::vector<CommandLine::Setting> settings;
    for (Index number = 0; const auto& whole : split(text.view(), '\n')) {
        const auto origin = fmt::format("{} line {}: ", path, ++number);
        const auto line = trim(whole);
        if (line.empty() || line.starts_with('#')) continue;
        const auto equals = line.find('=');
        const Option* option = find_option(tool, trim(line.substr(0, equals)));
        if (equals == std::string_view::npos || !option ||
            position(Strings{"config", "help", "version", "print"}, option->name)) {
            throw UsageError("{}{} is not NAME = VALUE for an option of {}", origin,
                             in_quotes(line), tool.name);
        }
        settings.push_back({option, std::string(unquoted(trim(line.substr(equals + 1)))), origin});
    }
    return settings;
}

void apply_settings(const std::vector<CommandLine::Setting>& settings, Given& given) {
    std::set<const Option*> seen;
    for (const auto& [option, value, origin] : settings) {
        if (!seen.insert(option).second && option->kind == Option::Kind::single)
            throw UsageError("{}--{} is given twice", origin, option->name);
        try {
            option->set(value);
        } catch (const UsageError& error) {
            throw UsageError("{}--{} {} {}", origin, option->name, in_quotes(value), error.what());
        }
        if (!option->values().empty()) given.add(option->name);
    }
}

/// For an operand that may have been meant for -m: the first of two files, or one where none
/// belongs.
std::string model_hint(const Tool& tool, const CommandLine& line) {
    const std::size_t first = tool.operands.command ? 1 : 0;
    const std::size_t files = tool.operands.takes_files() ? 2 : 1;
    if (!find_option(tool, "model") || line.find("model") || line.operands.size() != first + files)
        return "";
    return fmt::format("; if {0} is the model, write -m {0}", line.operands[first]);
}

}  // namespace

CommandLine::CommandLine(const Tool& tool, const Strings& words) {
    for (const po::option& found : tokenise(tool, words)) {
        const std::string value = found.value.empty() ? "true" : found.value[0];
        if (found.string_key.empty()) {
            operands.push_back(value);
        } else if (value.starts_with("--") && found.original_tokens.size() > 1) {
            throw UsageError("--{} needs a value, but {} follows it", found.string_key, value);
        } else {
            settings.push_back({find_option(tool, found.string_key), value});
        }
    }
}

std::optional<std::string> CommandLine::find(std::string_view name) const {
    for (const auto& setting : settings) {
        if (setting.option->name == name) return setting.value;
    }
    return {};
}

Given apply(const Tool& tool, const CommandLine& line) {
    Given given;
    if (const auto path = line.find("config")) {
        auto settings = read_configuration(tool, *path);
        std::erase_if(settings, [&](const auto& setting) {
            return setting.option->kind == Option::Kind::repeated &&
                   line.find(setting.option->name);
        });
        apply_settings(settings, given);
    }
    apply_settings(line.settings, given);
    for (const auto& setting : line.settings) {
        const Option* opposite = find_option(tool, setting.option->opposite);
        if (opposite && !line.find(opposite->name)) opposite->set("false");
    }

    const bool takes_one = tool.operands.input || tool.operands.command;
    const std::size_t allowed = tool.operands.inputs ? SIZE_MAX : takes_one ? 1 : 0;
    if (line.operands.size() > allowed) {
        throw UsageError("{} is one argument too many; usage: {} {}{}",
                         in_quotes(line.operands[allowed]), tool.name, tool.usage(),
                         model_hint(tool, line));
    }
    tool.operands.set(line.operands);
    try {
        if (tool.rules) tool.rules(given);
    } catch (const UsageError& error) {
        if (std::string_view(error.what()).starts_with("--")) throw;  // not about the operands
        throw UsageError("{}{}", error.what(), model_hint(tool, line));
    }
    return given;
}

}  // namespace latent::cli
