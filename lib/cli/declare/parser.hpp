#pragma once

#include "cli/declare/tool.hpp"

namespace latent::cli {

/// A command line, split into options and operands.
struct CommandLine {
    struct Setting {
        const Option* option;
        std::string value;
        std::string origin{};  ///< "FILE line N: " for a setting from a configuration file
    };

    CommandLine(const Tool& tool, const Strings& words);

    /// The value of an option on the command line.
    std::optional<std::string> find(std::string_view name) const;

    std::vector<Setting> settings;
    Strings operands;
};

/// Sets the tool's variables from the configuration file, if one is named, and then from the
/// command line, which wins.
Given apply(const Tool& tool, const CommandLine& line);

}  // namespace latent::cli
