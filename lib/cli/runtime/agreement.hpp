#pragma once

#include "cli/declare/tool.hpp"
#include "parallel/ranks.hpp"

/// What the ranks of a job settle before it starts.
namespace latent::cli {

/// Whether all ranks pass the same text.
bool ranks_agree(const std::string& own);

/// Sets the thread count and the memory budget, the same on all ranks: as the user has asked, or
/// else from this rank's share of the node.
void agree_on_resources(std::optional<Index> threads, Size memory);

/// Refuses a job whose ranks differ in their kind of processor or their options, or see different
/// files under the names of their `inputs`, such as stale copies on local disks.
void require_agreement(const Tool& tool, const Strings& inputs);

}  // namespace latent::cli
