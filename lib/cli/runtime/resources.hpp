#pragma once

#include <optional>

#include "cli/declare/quantities.hpp"

namespace latent::cli {

/// Sets the thread count and the memory budget, the same on all ranks: as the user has asked, or
/// else from this rank's share of the node.
void configure_resources(std::optional<Index> threads, Size memory);

}  // namespace latent::cli
