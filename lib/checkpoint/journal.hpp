#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "base/index.hpp"

namespace latent {

/// What a run has done so far, as entries that CheckpointScopes keep. Each entry is whole at every
/// moment, so another thread may save the journal whenever it likes.
///
/// A run resumes by starting from the top. Work that finds its entry takes it and skips ahead; the
/// rest, which is brief, is done again and comes out the same.
class Journal {
public:
    using Entry = std::shared_ptr<const std::string>;
    using Entries = std::map<std::string, Entry>;

    explicit Journal(Entries earlier) : entries_(std::move(earlier)) {}

    Entries entries() const;
    /// How often an entry has been kept.
    Index changes() const;
    /// Asks the loops that are running to keep their state soon.
    void call();
    Index calls() const;

    /// Null if there is none.
    Entry find(const std::string& key) const;
    /// The entry takes the place of all that are under KEY/.
    void save(const std::string& key, std::string bytes);

private:
    mutable std::mutex mutex_;
    Entries entries_;
    Index changes_ = 0;
    Index calls_ = 0;
};

}  // namespace latent
