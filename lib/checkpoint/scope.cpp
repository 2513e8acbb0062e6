#include "checkpoint/scope.hpp"

#include <utility>

#include "parallel/parallel_for.hpp"
#include "parallel/ranks.hpp"

namespace latent {
namespace {

thread_local CheckpointScope* innermost = nullptr;

}  // namespace

CheckpointScope::CheckpointScope(Journal* journal, std::string key)
    : journal_(journal),
      key_(std::move(key)),
      outer_(std::exchange(innermost, this)),
      inside_task_(is_inside_task()),
      calls_heard_(journal ? journal->calls() : 0) {}

CheckpointScope::CheckpointScope(Journal* journal) : CheckpointScope(journal, "") {}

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
    ranks::barrier();  // where they learn of a stop
    asked_ = Clock::now();
    return asked_ >= due_ || journal_->calls() != calls_heard_;
}

void CheckpointScope::store(std::string bytes) {
    calls_heard_ = journal_->calls();
    journal_->save(key_, std::move(bytes));
    inner_count_ = 0;
    const auto now = Clock::now();  // keeping is to take a hundredth of the time at most
    due_ = now + std::max<Clock::duration>(std::chrono::seconds(1), 100 * (now - asked_));
}

}  // namespace latent
