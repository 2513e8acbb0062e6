#pragma once

#include "cli/declare/manual_text.hpp"
#include "cli/declare/tool.hpp"

/// The help, man page and completion scripts of a declaration.
namespace latent::cli {

std::string help_text(const Tool& tool, const ManualText& text);
std::string man_page(const Tool& tool, const ManualText& text, std::string_view version,
                     std::string_view date);
std::string bash_completion(const Tool& tool);
std::string zsh_completion(const Tool& tool);

}  // namespace latent::cli
