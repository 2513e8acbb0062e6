#pragma once

#include "cli/runtime/context.hpp"
#include "zsl/model/examples.hpp"
#include "zsl/model/options.hpp"

namespace latent::cli {

/// The names of what zsl-train reads. All but the first may be empty.
struct ZslFiles {
    std::string input;
    std::string attributes;
    std::string unlabeled;
    std::string from;
};

/// Those files, checked against each other and made ready for training.
struct ZslInput {
    ZslInput(const ZslFiles& files, const zsl::Options& options, const Context& context);

    Context::Inputs checkpoint_inputs() const;

    store::Document document;
    Record start;      ///< the stage of --from, if any
    zsl::Prior prior;  ///< that stage's; without one, only the classes
    Table table;       ///< all rows, as they were read
    zsl::Examples examples;
};

}  // namespace latent::cli
