#pragma once

#include <memory>
#include <span>
#include <vector>

#include "base/index.hpp"

namespace latent {

/// A subset of the rows of a table, as a bitmap with a skip index. Copies share their memory.
class RowSet {
public:
    RowSet() : RowSet(std::vector<bool>()) {}
    explicit RowSet(std::vector<bool> mask);
    /// The `members`, in any order, of a table with that many rows.
    RowSet(Index rows, std::span<const Index> members);

    static RowSet all(Index rows) { return RowSet(std::vector<bool>(rows, true)); }

    Index size() const { return size_; }

    /// Adds to `rows` the members at those positions in ascending order.
    void list(IndexRange positions, std::vector<Index>& rows) const;
    std::vector<Index> list() const;
    /// The members at those positions.
    std::vector<Index> at(std::span<const Index> positions) const;

private:
    static constexpr Index spacing = 64;

    struct Storage {
        std::vector<bool> mask;
        std::vector<Index> skip_index;  // every `spacing`-th member
    };

    std::shared_ptr<const Storage> storage_;
    Index size_ = 0;
};

}  // namespace latent
