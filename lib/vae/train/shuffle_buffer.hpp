#pragma once

#include <future>

#include "table/row_set.hpp"
#include "table/row_source.hpp"

namespace latent {

/// Some rows of a table in a random order, and the source to gather them from.
///
/// A small table is shuffled whole. A file gives single rows too slowly, so a large one is dealt in
/// hands: each takes one run of rows from every part of the table, and shuffles these together. A
/// table that is sorted by class is then as well mixed as any. The order depends on the table's
/// size, never on the memory or the ranks.
class ShuffleBuffer : public RowSource {
public:
    struct Sizes {
        Index whole = Index{256} << 20;  ///< the most bytes that are shuffled whole
        Index hand = Index{32} << 20;
        Index parts = 256;
    };

    ShuffleBuffer(Rows source, RowSet members, Index seed, Sizes sizes);
    ShuffleBuffer(Rows source, RowSet members, Index seed)
        : ShuffleBuffer(std::move(source), std::move(members), seed, Sizes()) {}

    Index size() const { return members_.size(); }

    /// Takes the order that belongs to `round`.
    void shuffle(Index round);
    /// The rows at those positions in the order. Their hand is read, and the next one meanwhile.
    std::span<const Index> deal(IndexRange positions);
    /// Frees the memory of the hands.
    void put_away();

    Array block(Index first, Index count) const override { return source_->block(first, count); }
    void gather(std::span<const Index> rows, const Array& out) const override;
    bool is_divided() const override { return source_->is_divided(); }

private:
    struct Hand {
        Index number = -1;
        std::vector<Index> order{};
        std::vector<Index> loaded{};  // ascending
        Array values{};
    };

    IndexRange run(Index hand, Index part) const;
    Hand make_hand(Index number) const;
    void turn_to(Index number);

    Rows source_;
    RowSet members_;
    Index seed_;
    Index hands_;
    Index parts_;
    Index hand_bytes_;
    IndexRange own_;

    Index round_ = 0;
    std::vector<Index> turns_;    // a permutation of the hands
    std::vector<Index> offsets_;  // by which each part rotates it
    std::vector<Index> starts_;   // the position of each hand
    std::vector<Index> dealt_;
    std::shared_ptr<const void> claim_;
    Hand hand_;
    std::future<Hand> next_;
};

}  // namespace latent
