#include "cli/runtime/history.hpp"

#include <algorithm>
#include <cctype>

namespace latent::cli {
namespace {

std::string shell_quoted(const std::string& word) {
    const bool plain = std::ranges::all_of(word, [](unsigned char c) {
        return std::isalnum(c) != 0 ||
               std::string_view("+,-./:=_").find(static_cast<char>(c)) != std::string_view::npos;
    });
    return plain ? word : fmt::format("'{}'", replace_all(word, "'", "'\\''"));
}

struct Word {
    std::string text;
    bool quoted = false;
};

/// Undoes shell_quoted(), and stops at a comment.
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

}  // namespace

std::string history_line(const Tool& tool, const Given& given,
                         const std::map<std::string, Strings>& resolved, std::string_view version) {
    Strings words{tool.name};
    for (const Option& option : tool.options) {
        if (!option.recorded || !given.can_apply(option.name)) continue;
        for (const auto& value :
             resolved.contains(option.name) ? resolved.at(option.name) : option.values()) {
            words.push_back("--" + option.name);
            if (option.kind != Option::Kind::flag) words.push_back(shell_quoted(value));
        }
    }
    // After a flag, an operand could be taken for its value.
    const Operands& operands = tool.operands;
    if (words.back().starts_with("--") && (operands.command || operands.takes_files()))
        words.emplace_back("--");
    if (operands.command) words.push_back(*operands.command);
    for (const auto& file : operands.files()) words.push_back(shell_quoted(file));
    return fmt::format("{} # latent-tools {}", join(words, " "), version);
}

Strings merge_histories(Strings first, const Strings& second) {
    const auto [in_first, in_second] = std::ranges::mismatch(first, second);
    const bool nested = in_first == first.end() || in_second == second.end();
    first.insert(first.end(), nested ? in_second : second.begin(), second.end());
    return first;
}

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

}  // namespace latent::cli
