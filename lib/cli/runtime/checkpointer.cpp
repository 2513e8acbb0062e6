#include "cli/runtime/checkpointer.hpp"

#include "base/signals.hpp"
#include "checkpoint/source_digest.hpp"
#include "cli/runtime/agreement.hpp"
#include "store/checkpoint.hpp"

namespace latent::cli {
namespace {

// Waits, in seconds.
constexpr double wait_for_loops = 0.3;   // several iterations of a usual loop
constexpr double wait_for_progress = 5;  // so that runs with a short time limit still advance
constexpr double wait_for_peers = 3;     // they exit at their next collective call
constexpr double wait_for_root = 60;     // it announces its save, unless it has died

/// The options that must not change on resuming. Files are compared by their contents instead, and
/// the precision may have to change with the processor.
Settings identifying_options(const Tool& tool) {
    const Strings may_change{"precision", "probabilities", "embedding", "model-only"};
    Settings settings;
    for (const Option& option : tool.options) {
        if (!option.recorded || option.file_read || position(may_change, option.name)) continue;
        if (option.values().empty()) continue;
        settings[option.name] =
            option.kind == Option::Kind::flag ? "true" : join(option.values(), ",");
    }
    return settings;
}

std::string describe_option(const std::string& name, const std::string& then,
                            const std::string& now) {
    const auto shown = [](const std::string& value) {
        return value.empty() ? "not given" : value == "true" ? "given" : value;
    };
    return fmt::format("--{} was {} and is now {}", name, shown(then), shown(now));
}

std::string describe_input(const std::string& name, const std::string& then,
                           const std::string& now) {
    if (name == "rows" || name == "columns")
        return fmt::format("there were {} {} and are now {}", then, name, now);
    return fmt::format("the {} differ", name);
}

double seconds_since(std::chrono::steady_clock::time_point start) {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace

Checkpointer::Checkpointer(const CheckpointOptions& options, const Tool& tool,
                           std::string_view version, const Strings& inputs,
                           const store::Output& result, Log& log)
    : options_(options), log_(log), file_(options.path, store::Content::binary, inputs) {
    if (ranks::is_root()) {
        if (!result.target())
            throw UsageError("--checkpoint needs -o FILE, so that a stop shows in the exit status");
        if (!file_.target()) throw UsageError("--checkpoint must name a regular file");
        if (weakly_canonical(absolute(*file_.target())) ==
            weakly_canonical(absolute(*result.target())))
            throw UsageError("--checkpoint and -o name the same file");
    }

    last_written_ = modification_time();
    resumed_ = last_written_.has_value();
    store::Checkpoint earlier;
    if (resumed_)
        earlier = within("cannot resume from " + options.path,
                         [&] { return store::Checkpoint::read(options.path); });
    std::string digest;
    for (const auto& [key, entry] : earlier.entries)
        digest += fmt::format("{} {} ", key, std::hash<std::string>()(*entry));
    if (!ranks_agree(digest)) throw Error("{} is not the same file for every rank", options.path);
    identity_ = earlier.identity;
    journal_ = std::make_unique<Journal>(std::move(earlier.entries));

    const auto writer = fmt::format("{} {}", tool.name, version);
    if (resumed_ && identity_["writer"] != writer)
        throw Error("cannot resume from {}: it is a checkpoint of {}, not of {}", options.path,
                    identity_["writer"], writer);
    if (resumed_ && identity_["sources"] != source_digest())
        throw Error(
            "cannot resume from {}: another build of {} wrote it, whose layout may differ; resume "
            "with that build, or delete it to start afresh",
            options.path, writer);
    identity_["writer"] = writer;
    identity_["sources"] = source_digest();
    verify_identity("options", identifying_options(tool));

    file_.remove_stale_temporaries();
    result.remove_stale_temporaries();
    thread_ = std::thread(&Checkpointer::run_thread, this);
}

Checkpointer::~Checkpointer() {
    closed_ = true;
    thread_.join();
}

std::optional<std::filesystem::file_time_type> Checkpointer::modification_time() const {
    std::error_code absent;
    const auto size = std::filesystem::file_size(options_.path, absent);
    if (absent || size == 0) return {};  // an empty file is what mktemp leaves
    return std::filesystem::last_write_time(options_.path, absent);
}

void Checkpointer::verify_inputs(const Settings& inputs) {
    verify_identity("inputs", inputs);
    if (resumed_) log_.note("resuming from " + options_.path);
}

void Checkpointer::verify_identity(const std::string& group, const Settings& present) {
    const std::scoped_lock lock(save_mutex_);
    const std::string prefix = group + '/';
    std::map<std::string, std::pair<std::string, std::string>> both;
    for (const auto& [key, value] : identity_) {
        if (key.starts_with(prefix)) both[key.substr(prefix.size())].first = value;
    }
    const bool known = !both.empty();  // a run may have stopped before it had read its inputs
    for (const auto& [name, value] : present) both[name].second = value;

    Strings differences;
    for (const auto& [name, values] : both) {
        if (known && values.first != values.second)
            differences.push_back((group == "options" ? describe_option : describe_input)(
                name, values.first, values.second));
    }
    if (!differences.empty()) {
        throw Error(
            "cannot resume from {}, which was made with other {}: {}; to start afresh, delete it "
            "or name another",
            options_.path, group == "options" ? "options" : "data", join(differences, ", "));
    }
    for (const auto& [name, value] : present) identity_[prefix + name] = value;
}

void Checkpointer::run_thread() {
    const auto out_of_time = [&] {
        const double limit = options_.time_limit.seconds;
        return limit > 0 && seconds_since(options_.started) >= limit;
    };
    const auto must_stop = [&] { return stop_state() != Stop::no || out_of_time(); };
    while (wait(options_.every.seconds, must_stop)) {
        if (must_stop()) return stop(out_of_time());
        if (ranks::is_root() && update_journal(wait_for_loops)) try_to_save();
    }
}

bool Checkpointer::wait(double seconds, Callback<bool()> ready) const {
    for (const auto start = Clock::now(); !closed_ && !ready() && seconds_since(start) < seconds;)
        std::this_thread::sleep_for(std::chrono::milliseconds(10));
    return !closed_;
}

bool Checkpointer::update_journal(double seconds) {
    const Index before = journal_->changes();
    journal_->request_save();
    return wait(seconds, [&] { return journal_->changes() > before; });
}

void Checkpointer::stop(bool out_of_time) {
    const auto never = [] { return false; };
    advance_stop(Stop::requested);
    if (!ranks::is_root()) {
        if (wait(wait_for_root, never)) exit_now(stopped_status);
        return;
    }

    const bool stalled = out_of_time && journal_->changes() == 0;
    if (!update_journal(stalled ? wait_for_progress : wait_for_loops)) return;
    try {
        save();
    } catch (const std::exception& error) {
        log_.print(error.what());
        exit_now(1);
    }
    if (journal_->changes() == 0)
        log_.warn("this run was stopped before it had anything new to save");
    log_.note(fmt::format("stopped {}; the same command resumes from {}",
                          out_of_time ? "at the time limit" : "by a signal", options_.path));
    advance_stop(Stop::saved);
    if (!has_peers_ || wait(wait_for_peers, never)) exit_now(stopped_status);
}

void Checkpointer::try_to_save() {
    try {
        save();
    } catch (const std::exception& error) {
        log_.warn(fmt::format("{}; going on without a new checkpoint", error.what()));
    }
}

void Checkpointer::save() {
    const std::scoped_lock lock(save_mutex_);
    const Index changes = journal_->changes();
    if (changes == saved_changes_ || !ranks::is_root()) return;
    if (const auto now = modification_time();
        now && now != last_written_ && store::Checkpoint::read(options_.path).identity != identity_)
        throw Error(
            "another job has written its own checkpoint to {}; give each job a file of its own",
            options_.path);
    store::Checkpoint{identity_, journal_->entries()}.write(file_);
    last_written_ = modification_time();
    saved_changes_ = changes;
    log_.detail("saved " + options_.path);
}

}  // namespace latent::cli
