#pragma once

#include <atomic>
#include <mutex>
#include <thread>

#include "base/log.hpp"
#include "checkpoint/journal.hpp"
#include "cli/declare/tool.hpp"
#include "parallel/ranks.hpp"

namespace latent::cli {

using Settings = std::map<std::string, std::string>;

struct CheckpointOptions {
    std::string path;
    Duration every{300};
    Duration time_limit;
    std::chrono::steady_clock::time_point started = std::chrono::steady_clock::now();
};

/// Reads and writes a run's checkpoint. A background thread saves the journal periodically, and on
/// a stop saves it and ends the program. So no algorithm polls for signals, and none can delay a
/// stop.
class Checkpointer {
public:
    /// Loads the checkpoint if there is one, and refuses it if it belongs to another command.
    Checkpointer(const CheckpointOptions& options, const Tool& tool, std::string_view version,
                 const Strings& inputs, const store::Output& result, Log& log);
    Checkpointer(const Checkpointer&) = delete;
    ~Checkpointer();

    Journal& journal() { return *journal_; }

    /// Records a checksum of each input, and refuses a checkpoint that has different ones.
    void verify_inputs(const Settings& inputs);

    /// A failure is only a warning.
    void try_to_save();

private:
    using Clock = std::chrono::steady_clock;

    /// Compares the `group` "options" or "inputs" with the checkpoint's, and records it.
    void verify_identity(const std::string& group, const Settings& present);
    std::optional<std::filesystem::file_time_type> modification_time() const;
    void run_thread();
    /// Polls `ready` for at most that long. False if the destructor has begun.
    bool wait(double seconds, Callback<bool()> ready) const;
    /// Asks the running loops to save to the journal, and waits for one as wait() does.
    bool update_journal(double seconds);
    void stop(bool out_of_time);
    void save();

    const CheckpointOptions& options_;
    Log& log_;
    store::Output file_;
    std::unique_ptr<Journal> journal_;
    bool resumed_ = false;
    bool has_peers_ = ranks::count() > 1;

    std::mutex save_mutex_;
    Settings identity_;
    Index saved_changes_ = -1;
    std::optional<std::filesystem::file_time_type> last_written_;  // as this run left it

    std::atomic<bool> closed_ = false;
    std::thread thread_;
};

}  // namespace latent::cli
