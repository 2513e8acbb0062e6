#pragma once

#include <memory>

#include "base/index.hpp"

/// The memory that a run may use. Half of it is for rows, and the rest is left for models, samples
/// and blocks. It decides only where rows are kept, never what is computed.
namespace latent {

void set_memory_budget(double bytes);
double memory_budget();

/// Takes that much of the half for rows, until the last copy of the result goes. Null if there is
/// not so much left.
std::shared_ptr<const void> reserve_memory(Index bytes);

}  // namespace latent
