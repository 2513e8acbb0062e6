#include "cli/declare/tool.hpp"

#include "store/io/output_name.hpp"

namespace latent::cli {

std::string Option::synopsis() const {
    return fmt::format("{}--{}{}", letter != 0 ? fmt::format("-{}, ", letter) : "", name,
                       placeholder.empty() ? "" : ' ' + placeholder);
}

std::string Option::description() const {
    return default_value.empty() ? help : fmt::format("{} (default: {})", help, default_value);
}

void Given::refuse(const Strings& options, std::string_view reason) {
    refused_.insert(options.begin(), options.end());
    for (const auto& option : options) {
        if ((*this)(option)) throw UsageError("--{} cannot apply {}", option, reason);
    }
}

Option& Tool::add(std::string_view spec, std::string help) {
    const Strings words = split(spec, ' ');
    const Strings spellings = split(words[0], ',');
    options.push_back({.name = spellings[0],
                       .letter = spellings.size() > 1 ? spellings[1][0] : '\0',
                       .placeholder = words.size() > 1 ? words[1] : "",
                       .help = std::move(help)});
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
    required(spec, value, std::move(help)).options.back().file_read = std::identity();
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

Tool& Tool::seed(Index& value) {
    return option("seed N", value, "where the random numbers start", at_least(0));
}

Tool& Tool::input(std::string& value) {
    operands = {.placeholder = "[INPUT]",
                .set = [&value](const Strings& words) { value = words.empty() ? "-" : words[0]; },
                .values = [&value] { return Strings{value}; }};
    return *this;
}

Tool& Tool::inputs(Strings& values) {
    operands = {
        .placeholder = "[INPUT...]",
        .many = true,
        .set = [&values](const Strings& words) { values = words.empty() ? Strings{"-"} : words; },
        .values = [&values] { return values; }};
    return *this;
}

Tool& Tool::command(std::string& value, Strings words) {
    const auto set = [&value, words](const Strings& given) {
        if (given.empty() || !position(words, given[0]))
            throw UsageError("name one of: {}", join(words, ", "));
        value = given[0];
    };
    operands = {join(words, "|"), false, std::move(words), set,
                [&value] { return Strings{value}; }};
    return *this;
}

Tool& Tool::command(std::string& value, Strings words, Strings& files) {
    const Operands word = command(value, std::move(words)).operands.value();
    const Operands rest = inputs(files).operands.value();
    const auto set = [word, rest](const Strings& given) {
        word.set(given);
        rest.set({given.begin() + 1, given.end()});
    };
    const auto values = [&value, &files] {
        Strings all = files;
        all.insert(all.begin(), value);
        return all;
    };
    operands = {rest.placeholder, true, word.words, set, values};
    return *this;
}

Tool& Tool::output(store::Content what) {
    return output([what](const std::string& path) {
        if (what == store::Content::binary) store::require_name_suits(path, "h5");
        return what;
    });
}

std::string Tool::usage() const {
    if (!operands) return "[OPTIONS]";
    if (operands->words.empty()) return "[OPTIONS] " + operands->placeholder;
    return operands->many ? "KIND [OPTIONS] " + operands->placeholder
                          : operands->placeholder + " [OPTIONS]";
}

}  // namespace latent::cli
