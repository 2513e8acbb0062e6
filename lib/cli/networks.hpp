#pragma once

#include "cli/declare/tool.hpp"
#include "cli/transform_option.hpp"
#include "vae/design.hpp"

/// The options that all tools with networks share.
namespace latent::cli {

/// A number of columns, or all. Its text is empty until the user or the tool has chosen.
struct TopColumnsOption {
    Index count = 2000;
    std::string text;
};
void parse(std::string_view text, const Range& range, TopColumnsOption& top);

/// What a network is to be trained on.
struct NetworkArguments {
    std::string input;
    std::string from;
    Strings categorical;
    Strings covariates;
    TopColumnsOption top_columns;
    TransformOption transform;
};

/// Adds the options for the rows, the architecture, the likelihood and the precision.
Tool with_network_options(Tool tool, NetworkArguments& args, vae::DesignOptions& design,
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
