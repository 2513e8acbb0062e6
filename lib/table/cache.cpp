#include "table/cache.hpp"

#include "base/memory_budget.hpp"
#include "table/views.hpp"

namespace latent {
namespace {

/// Rows in memory without their zeros, in blocks of block_rows().
class MemoryNonzeros : public SparseSource {
public:
    MemoryNonzeros(Type type, Shape shape, std::vector<SparseBlock> blocks)
        : SparseSource(type, std::move(shape)),
          blocks_(std::move(blocks)),
          step_(block_rows(columns())) {}

    SparseBlock nonzeros(std::span<const Index> rows) const override {
        SparseBuilder taken(type());
        for (const Index row : rows) taken.copy_row(blocks_[row / step_], row % step_);
        return taken.finish();
    }

    void gather(std::span<const Index> rows, const Array& out) const override {
        for (Index i = 0; const Index row : rows)
            blocks_[row / step_].expand_row(row % step_, out, i++);
    }

private:
    std::vector<SparseBlock> blocks_;
    Index step_;
};

class CachedRows : public RowSource {
public:
    CachedRows(Rows source, bool sharded)
        : RowSource(source->type(), source->shape()),
          source_(std::move(source)),
          sharded_(sharded),
          cached_(sharded ? own_rows(*source_) : IndexRange{0, rows()}) {
        source_->is_sparse() && is_mostly_zero(*source_) ? cache_nonzeros() : cache_values();
        if (memory_ && !sharded) source_ = nullptr;
    }

    Array block(Index first, Index count) const override {
        if (memory_ && first >= cached_.first && first + count <= cached_.end())
            return memory_->block(first - cached_.first, count);
        return source_->block(first, count);
    }

    void gather(std::span<const Index> rows, const Array& out) const override {
        source_ ? RowSource::gather(rows, out) : memory_->gather(rows, out);
    }

    SparseBlock nonzeros(std::span<const Index> rows) const override {
        const auto is_cached = [&](Index row) { return cached_.contains(row); };
        if (!memory_ || !std::ranges::all_of(rows, is_cached)) return source_->nonzeros(rows);
        std::vector<Index> places(rows.begin(), rows.end());
        for (Index& place : places) place -= cached_.first;
        return memory_->nonzeros(places);
    }

    void prefetch(IndexRange rows) const override {
        if (!memory_) source_->prefetch(rows);
    }

    bool is_resident() const override { return memory_ != nullptr; }
    bool is_sharded() const override { return sharded_; }
    bool is_sparse() const override { return (memory_ ? memory_ : source_)->is_sparse(); }

private:
    /// All ranks reserve as much as the largest shard needs, so that they agree on whether to
    /// cache.
    bool reserve(Index bytes) {
        if (sharded_) bytes = std::ranges::max(ranks::all_gather(std::vector{bytes}));
        reservation_ = reserve_memory(bytes);
        return reservation_ != nullptr;
    }

    void cache_values() {
        if (!reserve(cached_.count * row_bytes())) return;
        const Array values(type(), {cached_.count, columns()});
        for_each_block(*source_, cached_, block_rows(columns()),
                       [&](Index first, const Array& block) {
                           values.set_rows(first - cached_.first, block);
                       });
        memory_ = rows_of(values);
    }

    /// Their size is known only once they are read, so it reads for as long as they would fit.
    void cache_nonzeros() {
        std::vector<SparseBlock> blocks;
        Index bytes = 0;
        const Index step = block_rows(columns());
        for (Index at = cached_.first; at < cached_.end() && reserve_memory(bytes); at += step) {
            blocks.push_back(
                source_->nonzeros(indices_in({at, std::min(step, cached_.end() - at)})));
            bytes += blocks.back().bytes();
        }
        if (!reserve(bytes)) return;
        memory_ = std::make_shared<MemoryNonzeros>(type(), Shape{cached_.count, columns()},
                                                   std::move(blocks));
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

std::vector<Rows> separate_columns(const Rows& source, const std::vector<Index>& columns) {
    if (columns.empty()) return {};
    Rows together = with_columns(source, columns);
    if (columns.size() > 1) together = cache_rows(together, CachePolicy::all_rows);
    std::vector<Rows> separate(columns.size());
    for (Index j = 0; j < std::ssize(columns); ++j) separate[j] = with_columns(together, {j});
    return separate;
}

}  // namespace latent
