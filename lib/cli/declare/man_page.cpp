#include "cli/declare/manual.hpp"

namespace latent::cli {
namespace {

std::string literal(std::string_view text) {
    auto result = replace_all(replace_all(text, "\\", "\\e"), "-", "\\-");
    return replace_all(replace_all(replace_all(result, "'", "\\(aq"), "^", "\\(ha"), "~", "\\(ti");
}

/// Prose on one line, with `typed words` in bold.
std::string marked_up(std::string_view text) {
    std::string result;
    bool typed = false;
    for (const auto& piece : split(text, '`')) {
        result += typed ? "\\fB" + literal(piece) + "\\fR" : replace_all(piece, "\\", "\\e");
        typed = !typed;
    }
    return result;
}

std::string prose(std::string_view text) {
    std::string result;
    for (const auto& line : wrap(marked_up(text), 78)) {
        result += (line.starts_with('.') || line.starts_with('\'') ? "\\&" : "") + line + '\n';
    }
    return result;
}

std::string section(std::string_view title, const Strings& paragraphs) {
    std::string result;
    for (const auto& text : paragraphs) {
        const auto colon = text.find("`: ");
        if (text.starts_with("# ")) {
            result += ".SS " + text.substr(2) + '\n';
        } else if (text.starts_with('`') && colon < text.find(". ")) {
            result += ".TP\n" + marked_up(text.substr(0, colon + 1)) + '\n' +
                      prose(text.substr(colon + 3));
        } else {
            const bool opens = result.empty() || (&text - 1)->starts_with("# ");
            result += (opens ? "" : ".PP\n") + prose(text);
        }
    }
    return result.empty() ? "" : fmt::format(".SH {}\n{}", title, result);
}

}  // namespace

std::string man_page(const Tool& tool, std::string_view version, std::string_view date) {
    std::string page = fmt::format(
        ".\\\" Made from tools/{}.cpp by \"make docs\". Edit that file, not this one.\n"
        ".TH {} 1 {} \"latent-tools {}\" \"latent-tools manual\"\n"
        ".nh\n.ad l\n.SH NAME\n{} \\- {}\n.SH SYNOPSIS\n.B {}\n{}\n",
        tool.name, uppercase(tool.name), date, version, literal(tool.name), tool.summary,
        literal(tool.name), tool.usage());
    page += section("DESCRIPTION", tool.paragraphs);
    page += ".SH OPTIONS\n";
    for (const Option& option : tool.options) {
        page += fmt::format(".TP\n\\fB{}\\fR\n{}", literal(option.synopsis()),
                            prose(option.description()));
    }
    page += section("INPUT", tool.input_notes);
    page += section("OUTPUT", tool.output_notes);
    page +=
        section("EXIT STATUS", {"`0`: Done.",
                                "`1`: Bad input, failed reading or writing, or a failed fit. No "
                                "output is written, and an older output file is left as it was.",
                                "`2`: Wrong usage."});
    page += ".SH EXAMPLES\n";
    for (const auto& example : tool.examples) {
        if (&example != tool.examples.data()) page += ".PP\n";
        page += fmt::format("{}.IP\n.EX\n{}\n.EE\n", prose(example.second), literal(example.first));
    }
    page += section("REFERENCES", tool.references);
    page += ".SH SEE ALSO\n";
    for (const auto& name : tool.related) page += fmt::format(".BR {} (1),\n", literal(name));
    return page + ".BR latent\\-h5 (5),\n.BR latent\\-tools (7)\n";
}

}  // namespace latent::cli
