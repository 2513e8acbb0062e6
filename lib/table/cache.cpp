#include "table/cache.hpp"

#include "base/memory_budget.hpp"

namespace latent {
namespace {

class CachedRows : public RowSource {
public:
    CachedRows(Rows source, bool sharded)
        : RowSource(source->type(), source->shape()),
          source_(std::move(source)),
          sharded_(sharded),
          cached_(sharded ? own_rows(*source_) : IndexRange{0, rows()}),
          reservation_(reserve_memory(largest_shard() * row_bytes())) {
        if (!reservation_) return;
        const Array values(type(), {cached_.count, columns()});
        for_each_block(*source_, cached_, block_rows(columns()),
                       [&](Index first, const Array& block) {
                           values.set_rows(first - cached_.first, block);
                       });
        memory_ = rows_of(values);
        if (!sharded) source_ = nullptr;
    }

    Array block(Index first, Index count) const override {
        if (memory_ && first >= cached_.first && first + count <= cached_.end())
            return memory_->block(first - cached_.first, count);
        return source_->block(first, count);
    }

    void gather(std::span<const Index> rows, const Array& out) const override {
        source_ ? RowSource::gather(rows, out) : memory_->gather(rows, out);
    }

    void prefetch(IndexRange rows) const override {
        if (!memory_) source_->prefetch(rows);
    }

    bool is_resident() const override { return memory_ != nullptr; }
    bool is_sharded() const override { return sharded_; }

private:
    /// All ranks reserve this much, so that they agree on whether to cache.
    Index largest_shard() const {
        Index most = cached_.count;
        for (int rank = 0; sharded_ && rank < ranks::count(); ++rank)
            most = std::max(most, own_rows(*this, rank).count);
        return most;
    }

    Rows source_;
    bool sharded_;
    IndexRange cached_;
    std::shared_ptr<const void> reservation_;
    Rows memory_;
};

}  // namespace

Rows cache_rows(const Rows& source, CachePolicy policy) {
    constexpr Index min_shard_values = 1 << 20;  // smaller tables cost little on every rank
    const bool sharded = policy == CachePolicy::own_rows && ranks::count() > 1 &&
                         source->rows() * source->columns() > ranks::count() * min_shard_values;
    const bool as_wanted = sharded || !source->is_sharded();
    if (as_wanted && (source->is_resident() || dynamic_cast<const CachedRows*>(source.get())))
        return source;
    return std::make_shared<CachedRows>(source, sharded);
}

}  // namespace latent
