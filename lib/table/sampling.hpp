#pragma once

#include "math/random.hpp"
#include "table/annotations.hpp"

/// Stratified and group-wise sampling of rows. The rows come back ascending.
namespace latent {

/// Like gathered() for rows that ascend; but a sample of all rows may be the source's own memory.
inline Array sampled(const RowSource& source, std::span<const Index> rows) {
    return std::ssize(rows) == source.rows() ? source.block(0, source.rows())
                                             : gathered(source, rows);
}

/// The rows of each group.
using Groups = std::vector<std::vector<Index>>;

struct Grouping {
    Groups groups;  ///< in order of first appearance
    std::vector<Index> ungrouped;
};

/// Groups the rows that are `marked` by their names.
Grouping group_rows(const std::vector<bool>& marked, const RowSource& names);

/// `count` rows of each group, or all of a smaller one.
std::vector<Index> stratified_sample(const Groups& groups, Index count, Random random);

/// Whole groups, in random order, for as long as that brings their rows nearer to `wanted`.
std::vector<Index> sample_whole_groups(const Groups& groups, double wanted, Random random);

}  // namespace latent
