#pragma once

#include <memory>
#include <span>
#include <vector>

#include "base/index.hpp"

namespace latent {

/// Some rows of a table, in about a bit for each of its rows. Copies share their memory.
class RowSet {
public:
    RowSet() : RowSet(std::vector<bool>()) {}
    explicit RowSet(std::vector<bool> marks);
    /// Those `members`, in any order, of that many rows.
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

    struct Contents {
        std::vector<bool> marks;
        std::vector<Index> milestones;  // one member in `spacing`
    };

    std::shared_ptr<const Contents> contents_;
    Index size_ = 0;
};

}  // namespace latent
