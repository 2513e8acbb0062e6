#pragma once

#include "cli/declare/tool.hpp"

namespace latent::cli {

/// Whether all ranks say the same.
bool ranks_agree(const std::string& own);

/// Refuses a job whose ranks differ in their options, or see different files under the names of
/// their `inputs`, as stale copies on local disks would be. Files are compared in 64 places.
void require_agreement(const Tool& tool, const Strings& inputs);

}  // namespace latent::cli
