#include "checkpoint/journal.hpp"

namespace latent {

Journal::Entries Journal::entries() const {
    const std::scoped_lock lock(mutex_);
    return entries_;
}

Journal::Entry Journal::find(const std::string& key) const {
    const std::scoped_lock lock(mutex_);
    const auto found = entries_.find(key);
    return found == entries_.end() ? nullptr : found->second;
}

void Journal::save(const std::string& key, std::string bytes) {
    const std::scoped_lock lock(mutex_);
    entries_.erase(entries_.lower_bound(key + '/'), entries_.lower_bound(key + char{'/' + 1}));
    entries_[key] = std::make_shared<const std::string>(std::move(bytes));
    ++changes_;
}

}  // namespace latent
