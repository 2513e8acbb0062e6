#pragma once

#include "chain/results.hpp"
#include "cli/runtime/context.hpp"

namespace latent::cli {

/// Reads the input `name`, runs `model` on its rows, and writes the results.
void apply_model(const store::Document& model, const std::string& name,
                 const chain::ResultOptions& options, const Context& context);

}  // namespace latent::cli
