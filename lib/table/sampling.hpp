#pragma once

#include "base/text.hpp"
#include "math/random.hpp"

/// Random choices among rows that fall into groups. The rows come back ascending.
namespace latent {

/// The rows of each group.
using Groups = std::vector<std::vector<Index>>;

/// Groups `rows` by their names, in order of first appearance. Those without a name are left out.
Groups group_rows(std::span<const Index> rows, const Strings& names);

/// `count` rows of each group, or all of a smaller one.
std::vector<Index> some_of_each(const Groups& groups, Index count, Random random);

/// Whole groups, in random order, for as long as that brings their rows nearer to `wanted`.
std::vector<Index> whole_groups(const Groups& groups, double wanted, Random random);

}  // namespace latent
