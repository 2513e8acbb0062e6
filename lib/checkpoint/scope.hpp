#pragma once

#include <chrono>

#include "checkpoint/journal.hpp"
#include "checkpoint/pack.hpp"

namespace latent {

/// A place in the journal, for one loop or piece of work. Bookmarks nest as their scopes do, and
/// are told apart by the order in which they are made. Without a journal they do nothing; nor do
/// they in a parallel task, unless run_tasks() started it.
class CheckpointScope {
public:
    /// The outermost. `journal` may be null.
    explicit CheckpointScope(Journal* journal);
    explicit CheckpointScope(std::string_view name);
    /// For a task of `parent`, on any thread.
    CheckpointScope(const CheckpointScope& parent, Index task);
    CheckpointScope(const CheckpointScope&) = delete;
    ~CheckpointScope();

    /// That of a bookmark made here, or null.
    static Journal* current_journal();

    /// Sets `state` to what was last kept here, if anything was.
    template <class... T>
    bool restore(T&... state) const {
        const auto entry = journal_ ? journal_->find(key_) : nullptr;
        if (entry) unpack(*entry, state...);
        return entry != nullptr;
    }

    /// Stores `state`, and forgets all that the bookmarks within this one have kept.
    template <class... T>
    void save(const T&... state) {
        if (journal_) store(pack(state...));
    }

    /// Whether a loop should keep its state now: the journal is about to be saved, or it has been
    /// a while. A loop with bookmarks inside it must not ask, but keep at every turn, so that all
    /// ranks forget alike. All must ask equally often.
    bool is_due();

private:
    using Clock = std::chrono::steady_clock;

    CheckpointScope(Journal* journal, std::string key);
    void store(std::string bytes);

    Journal* journal_;
    std::string key_;
    CheckpointScope* outer_;
    bool inside_task_;
    Index inner_count_ = 0;
    Index calls_heard_ = 0;
    Clock::time_point asked_ = Clock::now();
    Clock::time_point due_ = asked_ + std::chrono::seconds(1);
};

/// What `work` gives, or gave before the run was stopped.
template <class Work>
auto checkpointed(std::string_view name, const Work& work) {
    CheckpointScope scope(name);
    decltype(work()) result{};
    if (!scope.restore(result)) scope.save(result = work());
    return result;
}

}  // namespace latent
