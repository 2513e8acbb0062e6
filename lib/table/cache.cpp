#include "table/cache.hpp"

#include "base/memory_budget.hpp"

namespace latent {
namespace {

class HeldRows : public RowSource {
public:
    HeldRows(Rows source, bool divided)
        : RowSource(source->type(), source->shape()),
          source_(std::move(source)),
          divided_(divided),
          held_(divided ? own_rows(*source_) : IndexRange{0, rows()}),
          claim_(reserve_memory(largest_part() * row_bytes())) {
        if (!claim_) return;
        const Array values(type(), {held_.count, columns()});
        for_each_block(
            *source_, held_, block_rows(columns()),
            [&](Index first, const Array& block) { values.set_rows(first - held_.first, block); });
        memory_ = rows_of(values);
        if (!divided) source_ = nullptr;
    }

    Array block(Index first, Index count) const override {
        if (memory_ && first >= held_.first && first + count <= held_.end())
            return memory_->block(first - held_.first, count);
        try {
            return source_->block(first, count);
        } catch (const Error& error) {
            throw std::runtime_error(fmt::format("cannot go on reading: {}", error.what()));
        }
    }

    void gather(std::span<const Index> rows, const Array& out) const override {
        source_ ? RowSource::gather(rows, out) : memory_->gather(rows, out);
    }

    void prefetch(IndexRange rows) const override {
        if (!memory_) source_->prefetch(rows);
    }

    bool is_resident() const override { return memory_ != nullptr; }
    bool is_divided() const override { return divided_; }

private:
    /// All ranks reckon with it, so that they agree on what is held.
    Index largest_part() const {
        Index most = held_.count;
        for (int rank = 0; divided_ && rank < ranks::count(); ++rank)
            most = std::max(most, own_rows(*this, rank).count);
        return most;
    }

    Rows source_;
    bool divided_;
    IndexRange held_;
    std::shared_ptr<const void> claim_;
    Rows memory_;
};

}  // namespace

Rows cache_rows(const Rows& source, CachePolicy what) {
    const bool divided = what == CachePolicy::own_rows && ranks::count() > 1 &&
                         source->rows() * source->columns() > Index{ranks::count()} << 20;
    const bool as_wanted = divided || !source->is_divided();
    if (as_wanted && (source->is_resident() || dynamic_cast<const HeldRows*>(source.get())))
        return source;
    return std::make_shared<HeldRows>(source, divided);
}

}  // namespace latent
