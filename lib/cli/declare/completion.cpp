#include "cli/declare/manual.hpp"

namespace latent::cli {
namespace {

bool takes_file(const Option& option) {
    return option.file_read || option.name == "output";
}

}  // namespace

std::string bash_completion(const Tool& tool) {
    Strings spellings;
    std::string cases;
    for (const Option& option : tool.options) {
        spellings.push_back("--" + option.name);
        if (option.kind == Option::Kind::flag) continue;
        const auto pattern = option.letter != 0
                                 ? fmt::format("-{} | --{}", option.letter, option.name)
                                 : spellings.back();
        const auto action = takes_file(option) ? "return"
                            : option.choices.empty()
                                ? "compopt +o default"
                                : fmt::format("words='{}'", join(option.choices, " "));
        cases += fmt::format("    {}) {} ;;\n", pattern, action);
    }
    return fmt::format(
        "# shellcheck shell=bash\n"
        "# Made from tools/{0}.cpp by \"make docs\".\n"
        "_{1}() {{\n"
        "    local words='{2}'\n{5}"
        "    [[ $2 == -* ]] && words='{3}'\n"
        "    case $3 in\n{4}    esac\n"
        "    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$2\")\n"
        "}}\n"
        "complete -o default -F _{1} {0}\n",
        tool.name, replace_all(tool.name, "-", "_"), join(tool.operands.commands, " "),
        join(spellings, " "), cases,
        tool.operands.command && tool.operands.inputs ? "    ((COMP_CWORD > 1)) && words=''\n"
                                                      : "");
}

std::string zsh_completion(const Tool& tool) {
    Strings specs;
    for (const Option& option : tool.options) {
        std::string gist = option.help.substr(0, option.help.find_first_of(";:([."));
        std::erase_if(gist, [](char c) { return c == '`' || c == '\''; });
        std::string spec = fmt::format("[{}]", trim(gist));
        if (option.kind != Option::Kind::flag) {
            spec += takes_file(option) ? ":file:_files"
                                       : fmt::format(":value:({})", join(option.choices, " "));
        }
        specs.push_back(fmt::format("'{}--{}{}'", option.kind == Option::Kind::repeated ? "*" : "",
                                    option.name, spec));
        if (option.letter != 0) specs.push_back(fmt::format("'-{}{}'", option.letter, spec));
    }
    const Operands& operands = tool.operands;
    if (operands.command)
        specs.push_back(fmt::format("':kind:({})'", join(operands.commands, " ")));
    if (operands.takes_files()) specs.emplace_back("'*:input:_files'");
    return fmt::format(
        "#compdef {0}\n# Made from tools/{0}.cpp by \"make docs\".\n_arguments \\\n    {1}\n",
        tool.name, join(specs, " \\\n    "));
}

}  // namespace latent::cli
