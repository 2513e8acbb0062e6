#include "checkpoint/scope.hpp"

#include <utility>

#include "parallel/parallel_for.hpp"
#include "parallel/ranks.hpp"

namespace latent {

CheckpointScope::CheckpointScope(Journal* journal)
    : journal_(journal),
      outer_(std::exchange(innermost, this)),
      inside_task_(is_inside_task()),
      requests_seen_(journal ? journal->requests() : 0) {}

CheckpointScope::CheckpointScope(std::string_view name) : CheckpointScope(current_journal()) {
    if (journal_) key_ = fmt::format("{}/{} {}", outer_->key_, name, outer_->inner_count_++);
}

CheckpointScope::CheckpointScope(const CheckpointScope& parent, Index task)
    : CheckpointScope(parent.journal_) {
    if (journal_) key_ = fmt::format("{}/{}", parent.key_, task);
}

CheckpointScope::~CheckpointScope() {
    innermost = outer_;
}

Journal* CheckpointScope::current_journal() {
    return innermost && innermost->inside_task_ == is_inside_task() ? innermost->journal_ : nullptr;
}

bool CheckpointScope::is_due() {
    if (!journal_) return false;
    ranks::barrier();  // its handshake spreads a stop
    polled_ = Clock::now();
    return polled_ >= due_ || journal_->requests() != requests_seen_;
}

void CheckpointScope::store(std::string bytes) {
    requests_seen_ = journal_->requests();
    journal_->save(key_, std::move(bytes));
    inner_count_ = 0;
    constexpr int work_per_save = 100;  // so that saving takes at most 1% of the time
    const auto now = Clock::now();
    due_ = now + std::max(min_interval, work_per_save * (now - polled_));
}

}  // namespace latent
