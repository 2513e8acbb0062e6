#include "cli/declare/tool.hpp"

#include "store/io/output_name.hpp"

namespace latent::cli {

void Given::refuse(const Strings& options, std::string_view reason) {
    refused_.insert(options.begin(), options.end());
    for (const auto& option : options) {
        if ((*this)(option)) throw UsageError("--{} cannot apply {}", option, reason);
    }
}

void Operands::set(Strings words) const {
    if (command) {
        if (words.empty() || !position(commands, words[0]))
            throw UsageError("name one of: {}", join(commands, ", "));
        *command = words[0];
        words.erase(words.begin());
    }
    if (words.empty()) words = {"-"};
    if (input) *input = words[0];
    if (inputs) *inputs = words;
}

Option& Tool::add(std::string_view spec, std::string help, const Strings& choices) {
    const Strings words = split(spec, ' ');
    const Strings spellings = split(words[0], ',');
    options.push_back({.name = spellings[0],
                       .letter = spellings.size() > 1 ? spellings[1][0] : '\0',
                       .placeholder = words.size() > 1 ? words[1] : join(choices, "|"),
                       .help = std::move(help),
                       .choices = choices});
    return options.back();
}

Tool& Tool::flag(std::string_view spec, bool& value, std::string help, std::string opposite) {
    Option& added = add(spec, std::move(help));
    added.kind = Option::Kind::flag;
    added.opposite = std::move(opposite);
    added.set = [&value](std::string_view text) { parse(text, {}, value); };
    added.values = [&value] { return Strings(value ? 1 : 0); };
    return *this;
}

Tool& Tool::file(std::string_view spec, std::string& value, std::string help) {
    Option& added = option(spec, value, std::move(help)).options.back();
    added.default_value.clear();  // "-" would tell a reader nothing
    added.file_read = std::identity();
    return *this;
}

Tool& Tool::repeated(std::string_view spec, Strings& values, std::string help) {
    Option& added = add(spec, std::move(help));
    added.kind = Option::Kind::repeated;
    added.set = [&values](std::string_view text) { parse(text, {}, values.emplace_back()); };
    added.values = [&values] { return values; };
    return *this;
}

Tool& Tool::files(std::string_view spec, Strings& values, std::string help) {
    Option& added = repeated(spec, values, std::move(help)).options.back();
    const bool named = added.placeholder == "NAME=FILE";
    added.file_read = [named](const std::string& value) {
        return value.substr(named ? value.find('=') + 1 : 0);
    };
    added.set = [&values, named](std::string_view text) {
        const auto equals = text.find('=');
        if (named && (equals == 0 || equals >= text.size() - 1))
            throw UsageError("must be NAME=FILE");
        parse(text, {}, values.emplace_back());
    };
    return *this;
}

Tool& Tool::categorical(Strings& columns) {
    categorical_columns = &columns;
    return option("categorical COLUMNS", columns,
                  "also use these columns, as categories; `all` is all text but ids and labels");
}

Tool& Tool::seed(Index& value) {
    return option("seed N", value, "the random seed", at_least(0));
}

Tool& Tool::output(store::Content what) {
    return output([what](const std::string& path) {
        if (what == store::Content::binary) store::require_matching_extension(path, "h5");
        return what;
    });
}

std::string Tool::usage() const {
    if (operands.inputs)
        return operands.command ? "KIND [OPTIONS] [INPUT...]" : "[OPTIONS] [INPUT...]";
    if (operands.command) return join(operands.commands, "|") + " [OPTIONS]";
    return operands.input ? "[OPTIONS] [INPUT]" : "[OPTIONS]";
}

}  // namespace latent::cli
