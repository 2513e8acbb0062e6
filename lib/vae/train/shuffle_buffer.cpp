#include "vae/train/shuffle_buffer.hpp"

#include "base/memory_budget.hpp"
#include "math/random.hpp"
#include "parallel/background.hpp"
#include "table/views.hpp"

namespace latent {

ShuffleBuffer::ShuffleBuffer(Rows source, RowSet members, Index seed, Sizes sizes)
    : RowSource(source->type(), source->shape()),
      source_(std::move(source)),
      members_(std::move(members)),
      seed_(seed),
      own_(source_->is_divided() ? own_rows(*source_) : IndexRange{0, rows()}) {
    const Index bytes = size() * (row_bytes() + 32);  // with the lists of a hand
    hands_ = bytes <= sizes.whole ? 1 : divide_up(bytes, sizes.hand);
    parts_ = hands_ == 1 ? 1 : sizes.parts;
    hand_bytes_ = bytes / hands_ / (source_->is_divided() ? ranks::count() : 1);
}

void ShuffleBuffer::shuffle(Index round) {
    put_away();
    round_ = round;
    Random random(seed_, "hands", round);
    turns_ = first_indices(hands_);
    random.shuffle(turns_);
    offsets_.resize(parts_);
    for (Index& offset : offsets_) offset = random.below(hands_);
    starts_.assign(1, 0);
    for (Index hand = 0; hand < hands_; ++hand) {
        starts_.push_back(starts_.back());
        for (Index part = 0; part < parts_; ++part) starts_.back() += run(hand, part).count;
    }
    if (!source_->is_resident()) claim_ = reserve_memory(std::min<Index>(hands_, 2) * hand_bytes_);
}

std::span<const Index> ShuffleBuffer::deal(IndexRange positions) {
    dealt_.clear();
    for (Index at = positions.first; at < positions.end(); ++at) {
        if (hand_.number < 0 || at < starts_[hand_.number] || at >= starts_[hand_.number + 1])
            turn_to(std::ranges::upper_bound(starts_, at) - starts_.begin() - 1);
        dealt_.push_back(hand_.order[at - starts_[hand_.number]]);
    }
    return dealt_;
}

void ShuffleBuffer::put_away() {
    next_ = {};
    hand_ = {};
    claim_ = nullptr;
}

void ShuffleBuffer::gather(std::span<const Index> rows, const Array& out) const {
    if (hand_.loaded.empty()) return source_->gather(rows, out);
    hand_.values.visit([&]<class T>(MatrixView<T> from) {
        const auto to = out.matrix<T>();
        for (Index i = 0; i < std::ssize(rows); ++i) {
            const auto found = std::ranges::lower_bound(hand_.loaded, rows[i]);
            if (found != hand_.loaded.end() && *found == rows[i]) {
                std::ranges::copy(from.row(found - hand_.loaded.begin()), to.row(i).begin());
            } else {  // the batch began in the hand before
                out.set_rows(i, source_->block(rows[i], 1));
            }
        }
    });
}

IndexRange ShuffleBuffer::run(Index hand, Index part) const {
    const Index number = part * hands_ + (turns_[hand] + offsets_[part]) % hands_;
    const auto edge = [&](Index at) { return at * size() / (parts_ * hands_); };
    return {edge(number), edge(number + 1) - edge(number)};
}

ShuffleBuffer::Hand ShuffleBuffer::make_hand(Index number) const {
    Hand hand{number};
    for (Index part = 0; part < parts_; ++part) members_.list(run(number, part), hand.order);
    if (claim_) {
        hand.loaded.assign(std::ranges::lower_bound(hand.order, own_.first),
                           std::ranges::lower_bound(hand.order, own_.end()));
        hand.values = gathered(*source_, hand.loaded);
    }
    Random(seed_, "order", round_, number).shuffle(hand.order);
    return hand;
}

void ShuffleBuffer::turn_to(Index number) {
    hand_ = {};
    if (next_.valid()) hand_ = next_.get();
    if (hand_.number != number) hand_ = make_hand(number);
    if (number + 1 < hands_)
        next_ = in_background([this, number] { return make_hand(number + 1); });
}

}  // namespace latent
