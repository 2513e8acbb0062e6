#pragma once

#include <memory>

#include "base/index.hpp"

/// The memory that a run may use. Half of it is for cached rows, and the rest for models, samples
/// and blocks. It decides only where rows are stored, never what is computed, but for the default
/// of vade-cluster's --sample.
namespace latent {

void set_memory_budget(double bytes);
double memory_budget();

/// Reserves bytes of the half for rows, while a copy of the result lives. Null if they do not fit.
std::shared_ptr<const void> reserve_memory(Index bytes);

}  // namespace latent
