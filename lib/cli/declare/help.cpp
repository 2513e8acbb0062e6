#include "cli/declare/manual.hpp"

namespace latent::cli {

Strings wrap(std::string_view text, std::size_t width) {
    Strings lines;
    for (const auto& word : split(text, ' ')) {
        if (lines.empty() || lines.back().size() + 1 + word.size() > width) {
            lines.push_back(word);
        } else {
            lines.back() += ' ' + word;
        }
    }
    return lines;
}

std::string help_text(const Tool& tool, const ManualText& text) {
    constexpr std::size_t width = 80;
    constexpr std::size_t margin = 26;
    const auto plain = [](const std::string& prose, std::size_t indent) {
        return join(wrap(replace_all(prose, "`", ""), width - indent),
                    '\n' + std::string(indent, ' '));
    };
    std::string out = fmt::format("Usage: {} {}\n\n{}\n\nOptions:\n", tool.name, tool.usage(),
                                  plain(text.description.at(0), 0));
    for (const Option& option : tool.options) {
        std::string lead = (option.letter != 0 ? "  " : "      ") + option.synopsis();
        lead += lead.size() + 2 > margin ? '\n' + std::string(margin, ' ')
                                         : std::string(margin - lead.size(), ' ');
        out += lead + plain(option.description(), margin) + '\n';
    }
    out += "\nExamples:\n";
    for (const auto& example : text.examples)
        out += "  " + replace_all(example.commands, "\n", "\n  ") + '\n';
    return out + fmt::format("\nSee also: man {}\n", tool.name);
}

}  // namespace latent::cli
