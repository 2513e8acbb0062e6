#pragma once

#include "cli/declare/tool.hpp"
#include "vae/design.hpp"

/// The options that all tools with networks share.
namespace latent::cli {

/// Adds --hidden, --likelihood, --variance and --precision.
Tool with_network_options(Tool tool, vae::DesignOptions& design,
                          std::optional<Precision>& precision);

void check_network_options(Given& given, const vae::DesignOptions& design,
                           std::optional<Precision> precision);

/// Refuses a precision that the processor lacks.
void check_precision(Given& given, std::optional<Precision> precision);

/// The value of an option that lists latent groups.
density::LatentSpec parse_latent_spec(std::string_view option, const std::string& text,
                                      bool bare_is_size);

/// The section of the manual that explains --likelihood.
Strings likelihood_manual();

}  // namespace latent::cli
