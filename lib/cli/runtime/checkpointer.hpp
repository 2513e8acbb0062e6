#pragma once

#include <condition_variable>
#include <thread>

#include "base/log.hpp"
#include "checkpoint/journal.hpp"
#include "cli/declare/quantities.hpp"
#include "cli/declare/tool.hpp"
#include "parallel/ranks.hpp"

namespace latent::cli {

struct CheckpointOptions {
    std::string path;
    Duration every{300};
    Duration time_limit;
    std::chrono::steady_clock::time_point started = std::chrono::steady_clock::now();
};

/// Looks after a run's checkpoint. A thread of its own saves the journal from time to time, and
/// when asked to stop saves it and ends the program. So no work has to watch for signals, and none
/// can be too long to stop.
class Checkpointer {
public:
    /// Takes up the checkpoint if there is one, and refuses it if it is of another command.
    Checkpointer(const CheckpointOptions& options, const Tool& tool, std::string_view version,
                 const Strings& inputs, const store::Output& result, Log& log);
    Checkpointer(const Checkpointer&) = delete;
    ~Checkpointer();

    Journal& journal() { return *journal_; }

    /// Notes a checksum for each thing that was read, and refuses a checkpoint that has others.
    void verify_inputs(const std::map<std::string, std::string>& inputs);

    /// If that fails, the work goes on with a warning.
    void try_to_save();

private:
    using Clock = std::chrono::steady_clock;

    void adopt(const std::string& group, const std::map<std::string, std::string>& present);
    /// When the file was written, if there is one.
    std::optional<std::filesystem::file_time_type> stamp() const;
    void watch();
    /// False if the keeper is closed meanwhile.
    bool wait(double seconds, Callback<bool()> ready);
    /// Gives the running loops that long to bring the journal up to date.
    bool refresh(double seconds);
    void stop(bool out_of_time);
    void save();

    const CheckpointOptions& options_;
    Log& log_;
    store::Output file_;
    std::unique_ptr<Journal> journal_;
    bool resumed_ = false;
    bool has_company_ = ranks::count() > 1;

    std::mutex saving_;
    std::map<std::string, std::string> identity_;
    Index saved_changes_ = -1;
    std::optional<std::filesystem::file_time_type> stamp_;  // as this run left it

    std::mutex mutex_;
    std::condition_variable wake_;
    bool closed_ = false;
    std::thread watcher_;
};

}  // namespace latent::cli
