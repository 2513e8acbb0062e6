#pragma once

#include "cli/runtime/context.hpp"

namespace latent::cli {

/// Reads the table `input`, with the columns `aside` as annotations. Results or a model come from
/// the file `model`, or else from standard input if that holds anything. The table gets their
/// stages, and their entries of /rows if they are of its rows; if not, the model is applied to it.
store::Document read_with_results(const std::string& input, const std::string& model,
                                  const Strings& aside, const Context& context);

}  // namespace latent::cli
