#pragma once

#include <optional>

#include "cli/declare/quantities.hpp"

namespace latent::cli {

/// Follows LATENT_INSTRUCTIONS.
void choose_instructions();

/// Sets the threads and the memory budget of this rank: as the user has asked, or else its share of
/// what there is. All ranks get as many threads, and must have the same kind of processor, since
/// they rely on computing the same bits.
void claim_resources(std::optional<Index> threads, Size memory);

}  // namespace latent::cli
