#pragma once

#include <future>

#include "table/row_set.hpp"
#include "table/row_source.hpp"

namespace latent::vae {

struct ShuffleSizes {
    Index whole_bytes = Index{256} << 20;  ///< the most that is shuffled whole
    Index chunk_bytes = Index{32} << 20;
    Index strata = 256;
};

/// The shuffle buffer: some rows of a table in a random order, and the source to gather them from.
///
/// A small table is shuffled whole. Single rows are too slow to read from a file, so a large table
/// is cut into strata and read in chunks: a chunk takes one run of rows from every stratum, and is
/// shuffled in memory. A table that is sorted by class is then as well mixed as any. The order
/// depends on the table's size, never on the memory or the ranks.
class ShuffleBuffer : public RowSource {
public:
    ShuffleBuffer(Rows source, RowSet members, Index seed, ShuffleSizes sizes = {});

    Index size() const { return members_.size(); }

    /// Takes the order that belongs to `round`.
    void shuffle(Index round);
    /// The rows at those positions in the order. Their chunk is read, and the next is prefetched.
    std::span<const Index> next_batch(IndexRange positions);
    /// Frees the memory of the chunks.
    void release();

    Array block(Index first, Index count) const override { return source_->block(first, count); }
    void gather(std::span<const Index> rows, const Array& out) const override;
    bool is_sharded() const override { return source_->is_sharded(); }

private:
    struct Chunk {
        Index number = -1;
        std::vector<Index> order{};
        std::vector<Index> loaded{};  // the rows in `values`, ascending
        Array values{};
    };

    IndexRange run(Index chunk, Index stratum) const;
    Chunk load_chunk(Index number) const;
    void switch_to(Index number);

    Rows source_;
    RowSet members_;
    Index seed_;
    Index chunks_;
    Index strata_;
    Index chunk_bytes_;
    IndexRange local_rows_;

    Index round_ = 0;
    std::vector<Index> permutation_;  // of the chunks
    std::vector<Index> offsets_;      // by which each stratum rotates it
    std::vector<Index> starts_;       // the position of each chunk
    std::vector<Index> batch_;
    std::shared_ptr<const void> reservation_;
    Chunk chunk_;
    std::future<Chunk> next_;
};

}  // namespace latent::vae
