#pragma once

#include "base/callback.hpp"
#include "cli/declare/manual_text.hpp"
#include "cli/runtime/context.hpp"

namespace latent::cli {

/// Parses the command line, runs the tool, and turns any error into a line and an exit status.
int run_tool(Tool tool, const char* manual, const Strings& words,
             Callback<void(const Context&)> run);

/// The main() of every tool.
template <class Arguments>
int main(int argc, char** argv, Tool (*declare)(Arguments&),
         void (*run)(Arguments&, const Context&)) {
    Arguments arguments;
    return run_tool(declare(arguments), manual_source, {argv + 1, argv + argc},
                    [&](const Context& context) { run(arguments, context); });
}

}  // namespace latent::cli
