#pragma once

#include "cli/declare/tool.hpp"
#include "parallel/ranks.hpp"

namespace latent::cli {

/// The number of ranks, this one included, that pass the same text.
Index count_agreeing(const std::string& own);

inline bool ranks_agree(const std::string& own) {
    return count_agreeing(own) == ranks::count();
}

/// Refuses a job whose ranks differ in their kind of processor or their options, or see different
/// files under the names of their `inputs`, such as stale copies on local disks.
void require_agreement(const Tool& tool, const Strings& inputs);

}  // namespace latent::cli
