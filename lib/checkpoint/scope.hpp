#pragma once

#include <chrono>

#include "checkpoint/journal.hpp"
#include "checkpoint/pack.hpp"

namespace latent {

/// The journal entry of one loop or step. Scopes nest, and their keys follow the order in which
/// they are constructed. They do nothing without a journal, nor in a parallel task that run_tasks()
/// did not start.
class CheckpointScope {
public:
    /// The outermost. `journal` may be null.
    explicit CheckpointScope(Journal* journal);
    explicit CheckpointScope(std::string_view name);
    /// For a task of `parent`, on any thread.
    CheckpointScope(const CheckpointScope& parent, Index task);
    CheckpointScope(const CheckpointScope&) = delete;
    ~CheckpointScope();

    /// The journal that a scope constructed here would use, or null.
    static Journal* current_journal();

    /// Sets `state` to what was last saved in this scope. False if nothing was.
    template <class... T>
    bool restore(T&... state) const {
        const auto entry = journal_ ? journal_->find(key_) : nullptr;
        if (entry) unpack(*entry, state...);
        return entry != nullptr;
    }

    /// Saves `state`, and erases the entries of nested scopes.
    template <class... T>
    void save(const T&... state) {
        if (journal_) store(pack(state...));
    }

    /// Whether a loop should save now: on request, or after an interval. It is a collective call. A
    /// loop with nested scopes must instead save at every iteration, so that all ranks erase the
    /// same entries.
    bool is_due();

private:
    using Clock = std::chrono::steady_clock;
    static constexpr Clock::duration min_interval = std::chrono::seconds(1);
    static inline thread_local CheckpointScope* innermost = nullptr;

    void store(std::string bytes);

    Journal* journal_;
    std::string key_;
    CheckpointScope* outer_;
    bool inside_task_;
    Index inner_count_ = 0;
    Index requests_seen_ = 0;
    Clock::time_point polled_ = Clock::now();
    Clock::time_point due_ = polled_ + min_interval;
};

/// The result of `work`, restored from the journal if an earlier run finished it.
template <class Work>
auto checkpointed(std::string_view name, const Work& work) {
    CheckpointScope scope(name);
    decltype(work()) result{};
    if (!scope.restore(result)) scope.save(result = work());
    return result;
}

}  // namespace latent
