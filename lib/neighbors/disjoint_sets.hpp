#pragma once

#include "neighbors/partition.hpp"
#include "table/views.hpp"

namespace latent::neighbors {

/// Union-find. A set is known by one of its members, its root.
class DisjointSets {
public:
    explicit DisjointSets(Index count) : parents_(first_indices(count)), sizes_(count, 1) {}

    Index root(Index member) {
        while (parents_[member] != member) member = parents_[member] = parents_[parents_[member]];
        return member;
    }
    Index size(Index member) { return sizes_[root(member)]; }

    /// Joins the sets of two members, which must differ, and returns the new root.
    Index join(Index a, Index b) {
        a = root(a);
        b = root(b);
        if (sizes_[a] < sizes_[b]) std::swap(a, b);
        sizes_[a] += sizes_[b];
        return parents_[b] = a;
    }

    /// Numbered by size.
    Partition partition() {
        Partition roots(parents_.size());
        for (Index i = 0; i < std::ssize(roots); ++i) roots[i] = root(i);
        renumber_by_size(roots);
        return roots;
    }

private:
    std::vector<Index> parents_;
    std::vector<Index> sizes_;
};

}  // namespace latent::neighbors
