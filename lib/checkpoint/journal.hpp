#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "base/index.hpp"

namespace latent {

/// The saved states of a run's CheckpointScopes, by key. Entries are replaced atomically, so
/// another thread may write the journal to a file at any time.
///
/// A run resumes by replay: it starts from the top, and work that finds its entry restores it and
/// skips ahead. The rest, which is brief and deterministic, is repeated.
class Journal {
public:
    using Entry = std::shared_ptr<const std::string>;
    using Entries = std::map<std::string, Entry>;

    explicit Journal(Entries earlier) : entries_(std::move(earlier)) {}

    Entries entries() const {
        const std::scoped_lock lock(mutex_);
        return entries_;
    }
    /// The number of calls of save().
    Index changes() const { return changes_; }
    /// Makes CheckpointScope::is_due() true for the running loops.
    void request_save() { ++requests_; }
    Index requests() const { return requests_; }

    /// Null if there is none.
    Entry find(const std::string& key) const {
        const std::scoped_lock lock(mutex_);
        return entries_.contains(key) ? entries_.at(key) : nullptr;
    }
    /// Also erases the nested entries, under KEY/.
    void save(const std::string& key, std::string bytes) {
        const std::scoped_lock lock(mutex_);
        entries_.erase(entries_.lower_bound(key + '/'), entries_.lower_bound(key + char{'/' + 1}));
        entries_[key] = std::make_shared<const std::string>(std::move(bytes));
        ++changes_;
    }

private:
    mutable std::mutex mutex_;
    Entries entries_;
    std::atomic<Index> changes_ = 0;
    std::atomic<Index> requests_ = 0;
};

}  // namespace latent
