#pragma once

#include <functional>
#include <set>

#include "cli/declare/value.hpp"
#include "store/io/output.hpp"

namespace latent::cli {

struct Option {
    enum class Kind { flag, single, repeated };

    std::string name;
    char letter = 0;
    std::string placeholder{};  ///< N, FILE, or a|b|c
    std::string help{};
    Kind kind = Kind::single;
    Strings choices{};
    std::string default_value{};
    bool recorded = true;    ///< in /history, as everything that can change a result is
    std::string opposite{};  ///< a flag that this one, on the command line, switches off
    /// For an option that names a file to read: that file, from the value.
    std::function<std::string(const std::string&)> file_read{};

    std::function<void(std::string_view)> set{};
    std::function<Strings()> values{};
};

/// The options that the user gave, for rules about those that go together.
class Given {
public:
    void add(const std::string& name) { names_.insert(name); }
    bool operator()(const std::string& name) const { return names_.contains(name); }

    /// A usage error if one of `options` was given: "--init cannot apply with --from".
    void refuse(const Strings& options, std::string_view reason);
    bool can_apply(const std::string& name) const { return !refused_.contains(name); }

private:
    std::set<std::string> names_;
    std::set<std::string> refused_;
};

/// The variables that take a tool's positional arguments; null for those that it lacks.
struct Operands {
    /// Without an INPUT, the input is "-".
    void set(Strings words) const;
    bool takes_files() const { return input || inputs; }
    Strings files() const { return inputs ? *inputs : input ? Strings{*input} : Strings(); }

    std::string* command = nullptr;  ///< the first operand, which is one of `commands`
    Strings commands{};
    std::string* input = nullptr;
    Strings* inputs = nullptr;
};

/// The one declaration from which a tool's parser, help, man page and completions are made. Options
/// are bound to variables, whose initial values are the defaults. The prose is in tools/manual; see
/// ManualText.
struct Tool {
    Tool(std::string tool_name, std::string one_line)
        : name(std::move(tool_name)), summary(std::move(one_line)) {}

    /// `spec` is "name", "name,n" or either followed by a space and a placeholder.
    template <class T>
    Tool& option(std::string_view spec, T& value, std::string help, Range range = {}) {
        Option& added = add(spec, std::move(help), choices(value));
        added.default_value = show(value);
        added.set = [&value, range](std::string_view text) { parse(text, range, value); };
        added.values = [&value] { return show(value).empty() ? Strings() : Strings{show(value)}; };
        return *this;
    }
    /// The same, for a value that is empty unless it is given, and cannot be "auto".
    template <class T>
    Tool& if_given(std::string_view spec, std::optional<T>& value, std::string help,
                   Range range = {}) {
        Option& added = add(spec, std::move(help), choices(T{}));
        added.set = [&value, range](std::string_view text) { parse(text, range, value.emplace()); };
        added.values = [&value] { return value ? Strings{show(*value)} : Strings(); };
        return *this;
    }
    /// An option that may be repeated.
    Tool& repeated(std::string_view spec, Strings& values, std::string help);
    Tool& flag(std::string_view spec, bool& value, std::string help, std::string opposite = "");
    /// An option that names a file to read.
    Tool& file(std::string_view spec, std::string& value, std::string help);
    /// The same, but it may be repeated. With a placeholder of NAME=FILE, so is each value.
    Tool& files(std::string_view spec, Strings& values, std::string help);
    Tool& seed(Index& value);
    /// Adds --categorical, on which Context acts.
    Tool& categorical(Strings& columns);
    /// Adds --mpi.
    Tool& on_ranks() { return assign(uses_ranks, true); }
    /// Adds --checkpoint and its related options.
    Tool& resumable() { return assign(keeps_checkpoints, true); }

    /// One INPUT, by default standard input.
    Tool& input(std::string& value) { return assign(operands.input, &value); }
    Tool& inputs(Strings& values) { return assign(operands.inputs, &values); }
    /// A word before or after the options that picks what the tool does.
    Tool& command(std::string& value, Strings words) {
        return assign(operands.command, &value).assign(operands.commands, std::move(words));
    }
    Tool& output(std::function<store::Content(const std::string& path)> what) {
        return assign(content, std::move(what));
    }
    Tool& output(store::Content what);
    /// A check on the options together, made before anything is read or written.
    Tool& check(std::function<void(Given&)> rule) { return assign(rules, std::move(rule)); }

    /// Paragraphs that are made by code, to follow the description in the man page.
    Tool& section(Strings paragraphs) { return assign(generated_section, std::move(paragraphs)); }

    /// "[OPTIONS] [INPUT]"
    std::string usage() const;

    std::string name;
    std::string summary;
    std::vector<Option> options;
    Operands operands;
    std::function<store::Content(const std::string& path)> content;
    std::function<void(Given&)> rules;
    Strings generated_section;
    const Strings* categorical_columns = nullptr;
    bool uses_ranks = false;
    bool keeps_checkpoints = false;

private:
    Option& add(std::string_view spec, std::string help, const Strings& choices = {});

    template <class T>
    Tool& assign(T& member, T value) {
        member = std::move(value);
        return *this;
    }
};

}  // namespace latent::cli
