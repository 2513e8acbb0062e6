#pragma once

#include <chrono>

#include "checkpoint/journal.hpp"
#include "checkpoint/pack.hpp"

namespace latent::job {

/// A place in the journal, for one loop or piece of work. Bookmarks nest as their scopes do, and
/// are told apart by the order in which they are made. Without a journal they do nothing; nor do
/// they in a parallel task, unless run_tasks() started it.
class Bookmark {
public:
    /// The outermost. `journal` may be null.
    explicit Bookmark(Journal* journal);
    explicit Bookmark(std::string_view name);
    /// For a task of `parent`, on any thread.
    Bookmark(const Bookmark& parent, Index task);
    Bookmark(const Bookmark&) = delete;
    ~Bookmark();

    /// That of a bookmark made here, or null.
    static Journal* current_journal();

    /// Sets `state` to what was last kept here, if anything was.
    template <class... T>
    bool recall(T&... state) const {
        const auto entry = journal_ ? journal_->find(key_) : nullptr;
        if (entry) unpack(*entry, state...);
        return entry != nullptr;
    }

    /// Stores `state`, and forgets all that the bookmarks within this one have kept.
    template <class... T>
    void keep(const T&... state) {
        if (journal_) store(pack(state...));
    }

    /// Whether a loop should keep its state now: the journal is about to be saved, or it has been
    /// a while. A loop with bookmarks inside it must not ask, but keep at every turn, so that all
    /// ranks forget alike. All must ask equally often.
    bool is_due();

private:
    using Clock = std::chrono::steady_clock;

    Bookmark(Journal* journal, std::string key);
    void store(std::string bytes);

    Journal* journal_;
    std::string key_;
    Bookmark* outer_;
    bool inside_task_;
    Index inner_count_ = 0;
    Index calls_heard_ = 0;
    Clock::time_point asked_ = Clock::now();
    Clock::time_point due_ = asked_ + std::chrono::seconds(1);
};

/// What `work` gives, or gave before the run was stopped.
template <class Work>
auto once(std::string_view name, const Work& work) {
    Bookmark bookmark(name);
    decltype(work()) result{};
    if (!bookmark.recall(result)) bookmark.keep(result = work());
    return result;
}

}  // namespace latent::job
