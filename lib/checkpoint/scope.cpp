#include "checkpoint/scope.hpp"

#include <utility>

#include "parallel/ranks.hpp"
#include "parallel/parallel_for.hpp"

namespace latent::job {
namespace {

thread_local Bookmark* innermost = nullptr;

}  // namespace

Bookmark::Bookmark(Journal* journal, std::string key)
    : journal_(journal),
      key_(std::move(key)),
      outer_(std::exchange(innermost, this)),
      inside_task_(is_inside_task()),
      calls_heard_(journal ? journal->calls() : 0) {}

Bookmark::Bookmark(Journal* journal) : Bookmark(journal, "") {}

Bookmark::Bookmark(std::string_view name) : Bookmark(current_journal()) {
    if (journal_) key_ = fmt::format("{}/{} {}", outer_->key_, name, outer_->inner_count_++);
}

Bookmark::Bookmark(const Bookmark& parent, Index task) : Bookmark(parent.journal_) {
    if (journal_) key_ = fmt::format("{}/{}", parent.key_, task);
}

Bookmark::~Bookmark() {
    innermost = outer_;
}

Journal* Bookmark::current_journal() {
    return innermost && innermost->inside_task_ == is_inside_task() ? innermost->journal_ : nullptr;
}

bool Bookmark::is_due() {
    if (!journal_) return false;
    ranks::meet();  // where they learn of a stop
    asked_ = Clock::now();
    return asked_ >= due_ || journal_->calls() != calls_heard_;
}

void Bookmark::store(std::string bytes) {
    calls_heard_ = journal_->calls();
    journal_->keep(key_, std::move(bytes));
    inner_count_ = 0;
    const auto now = Clock::now();  // keeping is to take a hundredth of the time at most
    due_ = now + std::max<Clock::duration>(std::chrono::seconds(1), 100 * (now - asked_));
}

}  // namespace latent::job
