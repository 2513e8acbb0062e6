#include "vae/train/shuffle_buffer.hpp"

#include "base/memory_budget.hpp"
#include "math/random.hpp"
#include "parallel/background.hpp"
#include "table/views.hpp"

namespace latent::vae {

ShuffleBuffer::ShuffleBuffer(Rows source, RowSet members, Index seed, ShuffleSizes sizes)
    : RowSource(source->type(), source->shape()),
      source_(std::move(source)),
      members_(std::move(members)),
      seed_(seed),
      local_rows_(source_->is_sharded() ? own_rows(*source_) : IndexRange{0, rows()}) {
    const Index bytes = size() * (row_bytes() + 32);  // with a chunk's lists of rows
    chunks_ = bytes <= sizes.whole_bytes ? 1 : divide_up(bytes, sizes.chunk_bytes);
    strata_ = chunks_ == 1 ? 1 : sizes.strata;
    chunk_bytes_ = bytes / chunks_ / (source_->is_sharded() ? ranks::count() : 1);
}

void ShuffleBuffer::shuffle(Index round) {
    release();
    round_ = round;
    Random random(seed_, "hands", round);
    permutation_ = first_indices(chunks_);
    random.shuffle(permutation_);
    offsets_.resize(strata_);
    for (Index& offset : offsets_) offset = random.below(chunks_);
    starts_.assign(1, 0);
    for (Index chunk = 0; chunk < chunks_; ++chunk) {
        starts_.push_back(starts_.back());
        for (Index stratum = 0; stratum < strata_; ++stratum)
            starts_.back() += run(chunk, stratum).count;
    }
    if (!source_->is_resident())
        reservation_ = reserve_memory(std::min<Index>(chunks_, 2) * chunk_bytes_);
}

std::span<const Index> ShuffleBuffer::next_batch(IndexRange positions) {
    batch_.clear();
    for (Index at = positions.first; at < positions.end(); ++at) {
        if (chunk_.number < 0 || at < starts_[chunk_.number] || at >= starts_[chunk_.number + 1])
            switch_to(std::ranges::upper_bound(starts_, at) - starts_.begin() - 1);
        batch_.push_back(chunk_.order[at - starts_[chunk_.number]]);
    }
    return batch_;
}

void ShuffleBuffer::release() {
    next_ = {};
    chunk_ = {};
    reservation_ = nullptr;
}

void ShuffleBuffer::gather(std::span<const Index> rows, const Array& out) const {
    if (chunk_.loaded.empty()) return source_->gather(rows, out);
    chunk_.values.visit([&]<class T>(MatrixView<T> from) {
        const auto to = out.matrix<T>();
        for (Index i = 0; i < std::ssize(rows); ++i) {
            const auto found = std::ranges::lower_bound(chunk_.loaded, rows[i]);
            if (found != chunk_.loaded.end() && *found == rows[i]) {
                std::ranges::copy(from.row(found - chunk_.loaded.begin()), to.row(i).begin());
            } else {  // the batch began in the chunk before
                out.set_rows(i, source_->block(rows[i], 1));
            }
        }
    });
}

IndexRange ShuffleBuffer::run(Index chunk, Index stratum) const {
    const Index number = stratum * chunks_ + (permutation_[chunk] + offsets_[stratum]) % chunks_;
    const auto edge = [&](Index at) { return at * size() / (strata_ * chunks_); };
    return {edge(number), edge(number + 1) - edge(number)};
}

ShuffleBuffer::Chunk ShuffleBuffer::load_chunk(Index number) const {
    Chunk chunk{number};
    for (Index stratum = 0; stratum < strata_; ++stratum)
        members_.list(run(number, stratum), chunk.order);
    if (reservation_) {
        chunk.loaded.assign(std::ranges::lower_bound(chunk.order, local_rows_.first),
                            std::ranges::lower_bound(chunk.order, local_rows_.end()));
        chunk.values = gathered(*source_, chunk.loaded);
    }
    Random(seed_, "order", round_, number).shuffle(chunk.order);
    return chunk;
}

void ShuffleBuffer::switch_to(Index number) {
    chunk_ = {};
    if (next_.valid()) chunk_ = next_.get();
    if (chunk_.number != number) chunk_ = load_chunk(number);
    if (number + 1 < chunks_)
        next_ = in_background([this, number] { return load_chunk(number + 1); });
}

}  // namespace latent::vae
