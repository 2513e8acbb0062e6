#pragma once

#include <map>

#include "cli/declare/tool.hpp"
#include "report/comparison.hpp"

/// The lines of /history: commands as a shell would take them.
namespace latent::cli {

/// See Context::record_history().
std::string history_line(const Tool& tool, const Given& given,
                         const std::map<std::string, Strings>& resolved, std::string_view version);

/// Their concatenation; or just the longer, if the other is a prefix of it.
Strings merge_histories(Strings first, const Strings& second);

/// A flag has the value "true", the values of a repeated option are joined, and the operands are
/// the option "input". The second use of a tool is TOOL-2.
std::vector<Setting> settings_of(const Strings& history);

}  // namespace latent::cli
